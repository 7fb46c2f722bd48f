/** The library's NetworkTransport: a request is a type byte and a map, a response an error string and a map. */
import type { Direction } from '../direction.ts';
import type { Parser } from '../input.ts';
import type { Unanswered } from '../unanswered.ts';
import { describeRequest, describeResponse, RAFT_FIELDS, RAFT_TYPES, RPCS } from './describe.ts';
import type { Question } from './describe.ts';
import { FrameReader, shortText, Struct } from './msgpack.ts';
import { rewritable } from './rewrite.ts';
import { checkNotTls, passRest, type Service } from './service.ts';
import { passSnapshotBody } from './snapshot-body.ts';

function* readRequests(direction: Direction, unanswered: Unanswered<Question>): Parser<never> {
  for (let turn = 0; ; turn++) {
    const reader = new FrameReader(direction.input);
    const type = yield* reader.byte();
    if (turn === 0) checkNotTls(type);
    const rpc = RPCS[type];
    if (!rpc) throw new Error('a request starts with an unknown type byte');
    const body = yield* reader.value();
    if (!(body instanceof Struct)) throw new Error(`the body of ${rpc.type} is no map`);
    const message = describeRequest(rpc, body, turn);
    unanswered.add({ rpc, class: message.class, sender: message.sender, turn });
    const hasBody = rpc.type === 'InstallSnapshot';
    direction.emit({ hasBody, ...rewritable(message, body, direction.input.cut()) });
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

export const raftService: Service<Question> = {
  nativeTypes: RAFT_TYPES,
  fieldNames: RAFT_FIELDS,
  readRequests,
  readResponses,
};
