/** rafthttp, etcd 3.3 to 3.7. One connection mixes kinds of request, so each request is classified alone. */
import { verbatim, type Codec, type ConnectionContext, type Output, type Passage } from '../codec.ts';
import { Direction } from '../direction.ts';
import { passThrough } from '../http/body.ts';
import { framingOf, readHead, type Head } from '../http/head.ts';
import type { Parser } from '../input.ts';
import { Unanswered } from '../unanswered.ts';
import { CARRIERS, FIELD_NAMES, NATIVE_TYPES } from './describe.ts';
import { join } from './join.ts';
import { readPipeline, readSnapshot } from './posts.ts';
import { readStream, streamFormatOf } from './streams.ts';

/** An error in its place would make the sender mark its peer unreachable, which is more than a lost message. */
const NO_CONTENT = Buffer.from('HTTP/1.1 204 No Content\r\n\r\n');

/** A new member asks each peer for the member list, and waits a second for every one that is itself still asking. */
function turnAway({ input }: Direction): Passage {
  return { ...verbatim(input.cut()), deliver: () => ({ close: true }) };
}

function* readRequests(
  direction: Direction,
  unanswered: Unanswered<Head>,
  context: ConnectionContext,
): Parser<never> {
  for (;;) {
    const head = yield* readHead(direction.input, 'REQUEST');
    unanswered.add(head);
    const swallow = (): Output => {
      unanswered.delete(head);
      return { reply: NO_CONTENT };
    };
    const route = `${head.method ?? ''} ${head.url ?? ''}`;
    const framing = framingOf(head);
    if (route === 'POST /raft' && framing !== 'chunked') {
      yield* readPipeline({ head, direction, swallow }, framing);
    } else if (route === 'POST /raft/snapshot' && framing === 'chunked') {
      yield* readSnapshot({ head, direction, swallow });
    } else if (route === 'GET /members' && context.isBootstrapping) direction.emit(turnAway(direction));
    else yield* passThrough(head, direction);
  }
}

function* readResponses(direction: Direction, unanswered: Unanswered<Head>): Parser<never> {
  for (;;) {
    const head = yield* readHead(direction.input, 'RESPONSE');
    const request = unanswered.takeOldest();
    const format = head.status === 200 && framingOf(head) === 'chunked' ? streamFormatOf(request) : undefined;
    yield* format ? readStream(request, format, direction) : passThrough(head, direction);
  }
}

export const etcdCodec: Codec = {
  name: 'etcd',
  nativeTypes: NATIVE_TYPES,
  fieldNames: FIELD_NAMES,
  carriers: CARRIERS,
  dropModel: 'protocol',
  allowsOvertaking: true,
  // On the streams only: a second POST would get a response that nobody waits for.
  allowsDuplicates: true,
  isOpening: (bytes) => /^(GET|POST) \/raft[ /]/.test(bytes.toString('latin1')),
  join: (bytes) => join(etcdCodec, bytes),
  open(context = {}) {
    const unanswered = new Unanswered<Head>();
    return {
      dialer: new Direction((direction) => readRequests(direction, unanswered, context)),
      listener: new Direction((direction) => readResponses(direction, unanswered)),
    };
  },
};
