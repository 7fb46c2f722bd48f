/** What the protocols behind a connection's first byte have in common. */
import type { Message } from '../../model/message.ts';
import { sizeOf, verbatim } from '../codec.ts';
import type { Frame, Side } from '../codec.ts';
import type { Direction } from '../direction.ts';
import type { Parser } from '../input.ts';

/** The two parsers of one connection. */
export type Conversation = Record<Side, (direction: Direction) => Parser<never>>;

export interface Service {
  readonly nativeTypes: readonly string[];
  readonly fieldNames: readonly string[];
  open(): Conversation;
}

/** Responses carry no id: each answers the oldest request that has no answer yet. */
export class Unanswered<Request extends object> {
  readonly #requests = new Set<Request>();

  add(request: Request): void {
    this.#requests.add(request);
  }

  takeOldest(): Request {
    const [request] = this.#requests;
    if (!request) throw new Error('a response answers no request');
    this.#requests.delete(request);
    return request;
  }
}

/** A drop ends the connection: with one frame cut out, every later response would be credited to the wrong request. */
export function frameOf(message: Message, raw: readonly Buffer[]): Frame {
  return {
    kind: 'message',
    size: sizeOf(raw),
    message,
    deliver: () => ({ forward: raw }),
    drop: () => ({ close: true }),
  };
}

export function* passRest(direction: Direction): Parser<never> {
  for (;;) {
    yield* direction.input.takeSome(Infinity);
    direction.emit(verbatim(direction.input.cut()));
  }
}
