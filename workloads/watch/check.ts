/**
 * A stream must give every change from its first revision to the last that it gave, once each and in order. It may
 * end or fall behind at any time. The changes are known from acknowledged transactions and from all the streams.
 */
import { callsOf } from '../../checker/calls.ts';
import { inconsistency } from '../../checker/inconsistency.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import { updatesByKey } from '../register/lost-writes.ts';
import type { TransactionOperation } from '../transaction/operations.ts';
import type { WorkloadCheck } from '../workload.ts';
import type { Change, Watch, WatchOperation } from './operations.ts';

/** The operations whose changes this check can account for. */
const KNOWN_WRITERS = ['txn', 'write', 'cas'];

const PROBLEMS = {
  'watch-repeat': 'a change twice, or one from before its start',
  'watch-order': 'changes out of order',
  'watch-gap': 'a later change without an earlier one',
  'watch-unwritten': 'a change that no successful or unknown transaction made',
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

/** Every change that is known to have been made, in the order of revisions. */
class Timeline {
  /** By value and key: the revision of each write that may have taken effect, or nothing where that is not known. */
  readonly #writes = new Map<string, (number | undefined)[]>();
  readonly #changes: readonly Change[];
  readonly #lastOfRevision: ReadonlyMap<number, number>;

  constructor(history: readonly HistoryEvent[], streams: readonly Stream[]) {
    const known = new Map<string, Change>();
    // A step of the sequence can write beside the workload, and is told no revision.
    for (const [key, updates] of updatesByKey(history)) {
      for (const { value } of updates) this.#noteWrite(key, value, undefined);
    }
    for (const { outcome } of callsOf<TransactionOperation>(history, ['txn'])) {
      if (outcome.type === 'fail') continue;
      const { write, revision } = outcome.value;
      for (const [key, value] of Object.entries(write)) {
        this.#noteWrite(key, value, revision);
        if (revision !== undefined) known.set(identityOf({ revision, key, value }), { revision, key, value });
      }
    }
    for (const change of streams.flatMap(({ value }) => value.changes)) {
      if (this.allows(change)) known.set(identityOf(change), change);
    }
    this.#changes = [...known.values()].sort((one, other) => one.revision - other.revision);
    this.#lastOfRevision = new Map(this.#changes.map(({ revision }, index) => [revision, index]));
  }

  allows({ revision, key, value }: Change): boolean {
    return this.#writes.get(`${value} ${key}`)?.some((known) => (known ?? revision) === revision) ?? false;
  }

  /** Both ends included. `last` is the revision of a known change. */
  between(first: number, last: number): readonly Change[] {
    const end = (this.#lastOfRevision.get(last) ?? -1) + 1;
    let start = end;
    while ((this.#changes[start - 1]?.revision ?? -Infinity) >= first) start--;
    return this.#changes.slice(start, end);
  }

  #noteWrite(key: string, value: number, revision: number | undefined): void {
    const write = `${value} ${key}`;
    this.#writes.set(write, [...(this.#writes.get(write) ?? []), revision]);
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
  const keys = new Set(streams.flatMap(({ value }) => value.changes.map(({ key }) => key)));
  const other = [...keys].flatMap(writersOf).find((f) => !KNOWN_WRITERS.includes(f));
  if (other !== undefined) {
    return [{ reason: `the watches cannot be judged, since "${other}" changes their keys` }];
  }
  const timeline = new Timeline(history, streams);
  const flaws = streams.flatMap(({ key, value, node, ms }) => {
    const flaw = flawOf(key, value, timeline);
    return flaw ? [{ ...flaw, stream: { node, from: value.from, endedMs: ms } }] : [];
  });
  return Object.entries(PROBLEMS).flatMap(([check, problem]) => {
    const examples = flaws
      .filter((flaw) => flaw.check === check)
      .map(({ change, stream }): Example => ({ change, stream }));
    return inconsistency(check, `${examples.length} watch stream(s) gave ${problem}`, examples);
  });
};
