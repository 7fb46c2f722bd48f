import { bisector, group, sort } from 'd3-array';
import { callsOf } from '../../checker/calls.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import { updatesIn } from '../register/lost-writes.ts';
import type { TransactionOperation } from '../transaction/operations.ts';
import type { Change, EraseOperation } from './operations.ts';

/** The operations whose changes a timeline accounts for. */
export const KNOWN_WRITERS = ['txn', 'write', 'cas', 'erase'];

/** A write or delete that took effect, or may have. Its revision is absent where the client was not told. */
type Write = Omit<Change, 'revision'> & Partial<Change>;

export function identityOf({ revision, key, value }: Change): string {
  return `${revision} ${value} ${key}`;
}

function writesIn(history: readonly HistoryEvent[]): Write[] {
  const updates = updatesIn(history).map(({ key, value, outcome: { revision } }) => ({
    revision,
    key,
    value,
  }));
  const others = [...callsOf<TransactionOperation | EraseOperation>(history, ['txn', 'erase'])]
    .filter(({ outcome }) => outcome.type !== 'fail')
    .flatMap(({ outcome }): Write[] => {
      if (outcome.f === 'erase') {
        const keys = outcome.type === 'ok' ? outcome.value : [outcome.key];
        return keys.map((key) => ({ revision: outcome.revision, key, value: null }));
      }
      const { write, revision } = outcome.value;
      return Object.entries(write).map(([key, value]) => ({ revision, key, value }));
    });
  return [...updates, ...others];
}

const byRevision = bisector(({ revision }: Change) => revision);

/** Every change that is known to have been made: because it was acknowledged, or because some watch gave it. */
export class Timeline {
  readonly #writes: ReadonlyMap<string, readonly Write[]>;
  /** The prefixes under which a delete with an unknown outcome may have removed any key. */
  readonly #erased: readonly string[];
  readonly #changes: readonly Change[];

  constructor(history: readonly HistoryEvent[], streamed: readonly Change[]) {
    const writes = writesIn(history);
    this.#writes = group(writes, ({ key, value }) => `${value} ${key}`);
    this.#erased = writes.flatMap(({ key, value }) => (value === null && key.endsWith('/') ? key : []));
    const acknowledged = writes.filter((write): write is Change => write.revision !== undefined);
    const known = [...acknowledged, ...streamed.filter((change) => this.allows(change))];
    const distinct = new Map(known.map((change) => [identityOf(change), change]));
    this.#changes = sort(distinct.values(), ({ revision }) => revision);
  }

  allows({ revision, key, value }: Change): boolean {
    const writes = this.#writes.get(`${value} ${key}`) ?? [];
    if (writes.some((write) => (write.revision ?? revision) === revision)) return true;
    return value === null && this.#erased.some((prefix) => key.startsWith(prefix));
  }

  /** In the order of revisions, with both ends included. */
  between(first: number, last: number): readonly Change[] {
    return this.#changes.slice(byRevision.left(this.#changes, first), byRevision.right(this.#changes, last));
  }
}
