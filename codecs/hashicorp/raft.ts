/** The library's NetworkTransport: a request is a type byte and a map, a response an error string and a map. */
import type { Message } from '../../model/message.ts';
import type { Frame } from '../codec.ts';
import type { Direction } from '../direction.ts';
import type { Parser } from '../input.ts';
import { describeRequest, describeResponse, RAFT_TYPES, RPCS } from './describe.ts';
import type { Question } from './describe.ts';
import { encodeUnsigned, FrameReader, shortText, Struct } from './msgpack.ts';
import { frameOf, passRest, Unanswered } from './service.ts';
import type { Service } from './service.ts';
import { passSnapshotBody } from './snapshot-body.ts';

/** A rewrite replaces the top-level term alone. Entries have terms of their own, and data can hold any bytes. */
function rewritable(message: Message, body: Struct, raw: readonly Buffer[]): Frame {
  const span = body.spanOf('Term');
  return {
    ...frameOf(message, raw),
    deliver(rewrite) {
      if (!rewrite || !span) return { forward: raw };
      const [start, end] = span;
      const bytes = Buffer.concat(raw);
      return { forward: [bytes.subarray(0, start), encodeUnsigned(rewrite.term), bytes.subarray(end)] };
    },
  };
}

function* readRequests(direction: Direction, unanswered: Unanswered<Question>): Parser<never> {
  for (let turn = 0; ; turn++) {
    const reader = new FrameReader(direction.input);
    const type = RPCS[yield* reader.byte()];
    if (!type) throw new Error('a request starts with an unknown type byte');
    const body = yield* reader.value();
    if (!(body instanceof Struct)) throw new Error(`the body of ${type} is no map`);
    const message = describeRequest(type, body, turn);
    unanswered.add({ type, class: message.class, sender: message.sender, turn });
    const hasBody = type === 'InstallSnapshot';
    direction.emit({ ...rewritable(message, body, direction.input.cut()), hasBody });
    if (hasBody) {
      message.fields.bodyBytes = yield* passSnapshotBody(direction, body.integer('Size'));
      // The dialer never uses a snapshot's connection again.
      return yield* passRest(direction);
    }
  }
}

function* readResponses(direction: Direction, unanswered: Unanswered<Question>): Parser<never> {
  for (;;) {
    const reader = new FrameReader(direction.input);
    const error = yield* reader.value();
    if (!Buffer.isBuffer(error)) throw new Error('a response starts with no error string');
    const body = (yield* reader.value()) ?? new Struct();
    if (!(body instanceof Struct)) throw new Error('the body of a response is no map');
    const message = describeResponse(unanswered.takeOldest(), shortText(error), body);
    direction.emit(rewritable(message, body, direction.input.cut()));
  }
}

export const raftService: Service = {
  nativeTypes: RAFT_TYPES,
  open() {
    const unanswered = new Unanswered<Question>();
    return {
      dialer: (direction) => readRequests(direction, unanswered),
      listener: (direction) => readResponses(direction, unanswered),
    };
  },
};
