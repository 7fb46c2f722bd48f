import type { Violation } from '../../../checker/oracle.ts';
import { forgetSender, isBelow, keyOf, Memory, type Rule, type Sent } from './rule.ts';

/** The requests that one reply could be answering, as far as they were delivered. */
interface Candidates {
  /** The highest index that a request brought while its receiver had shown no later term. */
  timelyReach?: bigint;
  /** Of the others, the one that brought the highest index. */
  stale?: { readonly request: Sent; readonly reach: bigint; readonly shown: Sent };
}

/**
 * Once a node has shown a term, it accepts no request of a lower one. The order of its messages proves nothing, as a
 * reply can be read long after it was sent. So a reply counts only if no request that came in time explains it.
 */
export class NoStaleAccept implements Rule {
  /** Each node's first message of its highest term. */
  readonly #shown = new Memory<Sent>();
  readonly #candidates = new Memory<Candidates>();

  forget(node: string): void {
    forgetSender(this.#shown, node);
  }

  delivered(request: Sent): void {
    if (request.message.endsWith('-reply')) return;
    const shown = this.#shown.get(keyOf(request, request.to));
    const isStale = shown !== undefined && isBelow(request.term, shown.term);
    // A paired reply has one candidate, which matters only if it is stale.
    if (!isStale && request.raft?.turn !== undefined) return;

    const key = exchangeOf(request, request.from, request.to);
    const candidates = this.#candidates.get(key) ?? {};
    this.#candidates.set(key, candidates);
    const reach = BigInt(request.raft?.base?.index ?? 0) + BigInt(request.entries);
    if (isStale && reach > (candidates.stale?.reach ?? -1n)) candidates.stale = { request, reach, shown };
    if (!isStale && reach > (candidates.timelyReach ?? -1n)) candidates.timelyReach = reach;
  }

  sent(message: Sent): Violation | undefined {
    const nodeKey = keyOf(message, message.from);
    if (isBelow(this.#shown.get(nodeKey)?.term ?? '0', message.term)) this.#shown.set(nodeKey, message);
    if (!message.raft?.accepts) return;

    const { timelyReach = -1n, stale } =
      this.#candidates.get(exchangeOf(message, message.to, message.from)) ?? {};
    const matched = BigInt(message.raft.matched ?? 0);
    if (!stale || matched <= timelyReach || matched > stale.reach) return;
    const { request, shown } = stale;
    return {
      oracle: 'cluster-status',
      check: 'stale-term-accepted',
      summary: `${message.from} accepted ${request.type} of term ${request.term} from ${request.from} after it had shown term ${shown.term}`,
      evidence: { messages: [shown, request, message] },
    };
  }
}

/** The same for a reply and for all requests that it could be answering. */
function exchangeOf(message: Sent, asker: string, answerer: string): string {
  const turn = message.raft?.turn;
  if (turn !== undefined) return keyOf(message, message.connection, turn);
  return keyOf(message, asker, answerer, message.term, topicOf(message));
}

/** Where replies are not paired, one class of reply may acknowledge any append, and a snapshot too. */
function topicOf({ message: kind }: Sent): string {
  const topic = kind.endsWith('-reply') ? kind.slice(0, -'-reply'.length) : kind;
  return topic === 'empty-append' || topic === 'snapshot' ? 'append' : topic;
}
