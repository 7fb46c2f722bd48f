/**
 * A stream must give every change from its first revision to the last that it gave, once each and in order. It may
 * end or fall behind at any time. The changes are known from acknowledged transactions and from all the streams.
 */
import { bisector, group, sort } from 'd3-array';
import { callsOf } from '../../checker/calls.ts';
import { inconsistencies } from '../../checker/inconsistency.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import { updatesIn } from '../register/lost-writes.ts';
import type { TransactionOperation } from '../transaction/operations.ts';
import type { WorkloadCheck } from '../workload.ts';
import type { Change, Watch, WatchOperation } from './operations.ts';

/** The operations whose changes this check can account for. */
const KNOWN_WRITERS = ['txn', 'write', 'cas'];

const PROBLEMS = {
  'watch-repeat': 'watch stream(s) gave a change twice, or one from before its start',
  'watch-order': 'watch stream(s) gave changes out of order',
  'watch-gap': 'watch stream(s) gave a later change without an earlier one',
  'watch-unwritten': 'watch stream(s) gave a change that no successful or unknown transaction made',
};

interface Flaw {
  readonly check: keyof typeof PROBLEMS;
  readonly change: Change;
}

export interface Example {
  readonly change: Change;
  readonly stream: { readonly node?: string; readonly from: number; readonly endedMs?: number };
}

type Stream = HistoryEvent<WatchOperation>;

function identityOf({ revision, key, value }: Change): string {
  return `${revision} ${value} ${key}`;
}

/** A write that took effect, or may have. Its revision is absent where the client was not told. */
type Write = Omit<Change, 'revision'> & Partial<Change>;

function writesIn(history: readonly HistoryEvent[]): Write[] {
  const ofTransactions = [...callsOf<TransactionOperation>(history, ['txn'])]
    .filter(({ outcome }) => outcome.type !== 'fail')
    .flatMap(({ outcome }) => {
      const { write, revision } = outcome.value;
      return Object.entries(write).map(([key, value]) => ({ revision, key, value }));
    });
  // A step of the sequence can write beside the workload.
  return [...updatesIn(history), ...ofTransactions];
}

const byRevision = bisector(({ revision }: Change) => revision);

/** Every change that is known to have been made, in the order of revisions. */
class Timeline {
  readonly #writes: ReadonlyMap<string, readonly Write[]>;
  readonly #changes: readonly Change[];

  constructor(writes: readonly Write[], streamed: readonly Change[]) {
    this.#writes = group(writes, ({ key, value }) => `${value} ${key}`);
    const acknowledged = writes.filter((write): write is Change => write.revision !== undefined);
    const known = [...acknowledged, ...streamed.filter((change) => this.allows(change))];
    const distinct = new Map(known.map((change) => [identityOf(change), change]));
    this.#changes = sort(distinct.values(), ({ revision }) => revision);
  }

  allows({ revision, key, value }: Change): boolean {
    const writes = this.#writes.get(`${value} ${key}`) ?? [];
    return writes.some((write) => (write.revision ?? revision) === revision);
  }

  /** Both ends included. */
  between(first: number, last: number): readonly Change[] {
    return this.#changes.slice(byRevision.left(this.#changes, first), byRevision.right(this.#changes, last));
  }
}

/** Only the first, since one flaw can make what follows look wrong too. */
function flawOf(prefix: string, { from, changes }: Watch, timeline: Timeline): Flaw | undefined {
  const given = new Set<string>();
  let latest = from;
  for (const change of changes) {
    if (!timeline.allows(change)) return { check: 'watch-unwritten', change };
    if (change.revision < from || given.has(identityOf(change))) return { check: 'watch-repeat', change };
    if (change.revision < latest) return { check: 'watch-order', change };
    given.add(identityOf(change));
    latest = change.revision;
  }
  if (changes.length === 0) return undefined;
  // The last revision counts too, because the changes of one revision are never split between responses.
  const change = timeline
    .between(from, latest)
    .find((each) => each.key.startsWith(prefix) && !given.has(identityOf(each)));
  return change && { check: 'watch-gap', change };
}

export const checkWatches: WorkloadCheck = ({ history }, { writersOf }) => {
  const streams = history.filter((event): event is Stream => event.f === 'watch' && event.type === 'ok');
  if (streams.length === 0) return [];
  const streamed = streams.flatMap(({ value }) => value.changes);
  const keys = new Set(streamed.map(({ key }) => key));
  const other = [...keys].flatMap(writersOf).find((f) => !KNOWN_WRITERS.includes(f));
  if (other !== undefined) {
    return [{ reason: `the watches cannot be judged, since "${other}" changes their keys` }];
  }
  const timeline = new Timeline(writesIn(history), streamed);
  const breaches = streams.flatMap(({ key, value, node, ms }) => {
    const flaw = flawOf(key, value, timeline);
    const stream = { node, from: value.from, endedMs: ms };
    return flaw ? [{ check: flaw.check, example: { change: flaw.change, stream } }] : [];
  });
  return inconsistencies(PROBLEMS, breaches);
};
