/** What the protocols behind a connection's first byte have in common. */
import type { Direction } from '../direction.ts';
import type { Parser } from '../input.ts';
import type { Unanswered } from '../unanswered.ts';

/** `Request` is what a response needs to know of the request that it answers. */
export interface Service<Request extends object = object> {
  readonly nativeTypes: readonly string[];
  readonly fieldNames: readonly string[];
  readRequests(direction: Direction, unanswered: Unanswered<Request>): Parser<never>;
  readResponses(direction: Direction, unanswered: Unanswered<Request>): Parser<never>;
}

const TLS_HANDSHAKE = 0x16;

export function checkNotTls(firstByte: number): void {
  if (firstByte === TLS_HANDSHAKE) throw new Error('it is encrypted with TLS');
}

export function* passRest(direction: Direction): Parser<never> {
  for (;;) {
    yield* direction.input.takeSome(Infinity);
    direction.pass();
  }
}
