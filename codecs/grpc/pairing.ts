import type { Message, MessageClass } from '../../model/message.ts';
import type { Part } from './framing.ts';

/** Gives each reply of a call its request, where every response answers the oldest request without one. */
export class Pairing {
  readonly #unanswered: (Pick<Message, 'class' | 'term'> & { readonly turn: number })[] = [];
  #turns = 0;

  /** `answers` is how many of the call's requests get a response of their own. */
  constructor(private readonly answers: number) {}

  request(parts: readonly Part[]): readonly Part[] {
    const turn = this.#turns++;
    if (turn >= this.answers) return parts;
    const part = onlyOf(parts);
    this.#unanswered.push({ class: part?.message.class ?? 'other', term: part?.message.term, turn });
    if (!part || part.message.class === 'other' || part.message.class.endsWith('-reply')) return parts;
    // A sender that counts its responses must send in order.
    const raft = { ...part.message.raft, turn, isUnordered: undefined };
    return [{ ...part, message: { ...part.message, raft } }];
  }

  response(parts: readonly Part[]): readonly Part[] {
    const [asked, part] = [this.#unanswered.shift(), onlyOf(parts)];
    if (!asked || !part || !answers(part.message.class, asked.class)) return parts;
    const { term = 0n, raft } = part.message;
    const isRefused = part.mayRefuseByTerm && term > (asked.term ?? 0n);
    const facts = { ...raft, turn: asked.turn, accepts: isRefused ? undefined : raft?.accepts };
    const message = { ...part.message, class: `${asked.class}-reply` as MessageClass, raft: facts };
    return [{ ...part, message }];
  }
}

function onlyOf(parts: readonly Part[]): Part | undefined {
  return parts.length === 1 ? parts[0] : undefined;
}

function answers(reply: MessageClass, request: MessageClass): boolean {
  const isEmptyAppend = request === 'empty-append' || request === 'heartbeat';
  return reply === `${request}-reply` || (reply === 'append-reply' && isEmptyAppend);
}
