import type { Message, MessageClass } from '../../model/message.ts';
import type { Part } from './framing.ts';
import { ONLY_GROUP } from './places.ts';

/** Gives each reply of a call its request, where every response answers the oldest request without one. */
export class Pairing {
  readonly #unanswered: (Pick<Message, 'class' | 'term'> &
    Partial<Pick<Message, 'group'>> & { readonly turn: number })[] = [];
  #turns = 0;
  /** The group of all the requests so far, or `null` if they differ. */
  #group: string | null | undefined;

  /** `answers` is how many of the call's requests get a response of their own. */
  constructor(private readonly answers: number) {}

  request(parts: readonly Part[]): readonly Part[] {
    for (const { message } of parts.filter(isRaft)) {
      this.#group = this.#group === undefined || this.#group === message.group ? message.group : null;
    }
    const turn = this.#turns++;
    if (turn >= this.answers) return parts;
    const part = onlyOf(parts);
    this.#unanswered.push({
      class: part?.message.class ?? 'other',
      term: part?.message.term,
      group: part?.message.group,
      turn,
    });
    if (!part || !isRaft(part) || part.message.class.endsWith('-reply')) return parts;
    // A sender that counts its responses must send in order.
    const raft = { ...part.message.raft, turn, isUnordered: undefined };
    return [{ ...part, message: { ...part.message, raft } }];
  }

  response(read: readonly Part[]): readonly Part[] {
    const parts = read.map((part) => this.#inGroup(part, this.#unanswered[0]?.group ?? this.#group));
    const [asked, part] = [this.#unanswered.shift(), onlyOf(parts)];
    if (!asked || !part || !answers(part.message.class, asked.class)) return parts;
    const { term = 0n, raft } = part.message;
    const isRefused = part.mayRefuseByTerm && term > (asked.term ?? 0n);
    const facts = { ...raft, turn: asked.turn, accepts: isRefused ? undefined : raft?.accepts };
    const message = { ...part.message, class: `${asked.class}-reply` as MessageClass, raft: facts };
    return [{ ...part, message }];
  }

  /** A reply seldom names its group. If its request's cannot be told either, it is kept from the roles and rules. */
  #inGroup(part: Part, group: string | null | undefined): Part {
    if (part.message.group !== ONLY_GROUP || group === undefined) return part;
    const change = group === null ? { term: undefined, raft: undefined } : { group };
    return { ...part, message: { ...part.message, ...change } };
  }
}

function isRaft({ message }: Part): boolean {
  return message.class !== 'other';
}

function onlyOf(parts: readonly Part[]): Part | undefined {
  return parts.length === 1 ? parts[0] : undefined;
}

/** The classes that one message type may serve beside its own. */
const VARIANTS: Partial<Record<MessageClass, MessageClass>> = {
  'empty-append': 'append',
  heartbeat: 'append',
  'pre-vote': 'vote',
};

function answers(reply: MessageClass, request: MessageClass): boolean {
  return [request, VARIANTS[request]].some((each) => reply === `${each}-reply`);
}
