/**
 * A watch must give every change from its first revision to the last that it gave or was notified of: once each, in
 * order, and those of one revision in one response. It may end, fall behind or be compacted at any time.
 */
import { cumsum } from 'd3-array';
import { inconsistencies } from '../../checker/inconsistency.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { WorkloadCheck } from '../workload.ts';
import { watchesOf, type Bookmark, type Change, type Watch, type WatchOperation } from './operations.ts';
import { identityOf, KNOWN_WRITERS, Timeline } from './timeline.ts';

const PROBLEMS = {
  'watch-repeat': 'watch stream(s) gave a change twice, or one from before its start',
  'watch-order': 'watch stream(s) gave changes out of order',
  'watch-gap': 'watch stream(s) gave a later change without an earlier one',
  'watch-unwritten': 'watch stream(s) gave a change that no successful or unknown transaction made',
  'watch-split': 'watch stream(s) gave the changes of one revision in several responses',
  'watch-progress': 'watch stream(s) announced a revision without having given a change up to it',
};

interface Flaw {
  readonly check: keyof typeof PROBLEMS;
  readonly change: Change;
  readonly bookmark?: Bookmark;
}

export interface Example extends Omit<Flaw, 'check'> {
  /** `from` is that of the watch at fault. */
  readonly stream: { readonly node?: string; readonly from: number; readonly endedMs?: number };
}

/** Only the first, since one flaw can make what follows look wrong too. */
function flawOf(prefix: string, watch: Watch, timeline: Timeline): Flaw | undefined {
  const { from, changes, bookmarks = [] } = watch;
  /** By identity, where in `changes` each is. */
  const places = new Map<string, number>();
  let latest = from;
  for (const [place, change] of changes.entries()) {
    if (!timeline.allows(change)) return { check: 'watch-unwritten', change };
    if (change.revision < from || places.has(identityOf(change))) return { check: 'watch-repeat', change };
    if (change.revision < latest) return { check: 'watch-order', change };
    places.set(identityOf(change), place);
    latest = change.revision;
  }

  const missing = (first: number, { revision, after }: Bookmark): Change | undefined =>
    timeline
      .between(first, revision)
      .find((each) => each.key.startsWith(prefix) && (places.get(identityOf(each)) ?? Infinity) >= after);
  // The last revision counts too, because the changes of one revision are never split between responses.
  const skipped = changes.length > 0 && missing(from, { revision: latest, after: changes.length });
  if (skipped) return { check: 'watch-gap', change: skipped };

  let unannounced = from;
  for (const bookmark of bookmarks) {
    const change = missing(unannounced, bookmark);
    if (change) return { check: 'watch-progress', change, bookmark };
    unannounced = Math.max(unannounced, bookmark.revision + 1);
  }
  return splitIn(watch);
}

function splitIn({ changes, batches = [] }: Watch): Flaw | undefined {
  for (const end of cumsum(batches)) {
    const change = changes[end];
    if (change && change.revision === changes[end - 1]?.revision) return { check: 'watch-split', change };
  }
  return undefined;
}

function isStream(event: HistoryEvent): event is HistoryEvent<WatchOperation> {
  return event.f === 'watch' && event.type === 'ok';
}

export const checkWatches: WorkloadCheck = ({ history }, { writersOf }) => {
  const streams = history.filter(isStream);
  if (streams.length === 0) return [];
  const streamed = streams.flatMap(({ value }) => watchesOf(value)).flatMap(({ changes }) => changes);
  const keys = new Set(streamed.map(({ key }) => key));
  const other = [...keys].flatMap(writersOf).find((f) => !KNOWN_WRITERS.includes(f));
  if (other !== undefined) {
    return [{ reason: `the watches cannot be judged, since "${other}" changes their keys` }];
  }
  const timeline = new Timeline(history, streamed);
  const breaches = streams.flatMap(({ key, value, node, ms }) => {
    const flaws = watchesOf(value).flatMap((watch) => {
      const flaw = flawOf(key, watch, timeline);
      return flaw ? { ...flaw, stream: { node, from: watch.from, endedMs: ms } } : [];
    });
    // The watches of a stream tend to go wrong together, so each kind of flaw counts once.
    const distinct = new Map(flaws.map((flaw) => [flaw.check, flaw]));
    return [...distinct.values()].map(({ check, ...example }) => ({ check, example }));
  });
  return inconsistencies(PROBLEMS, breaches);
};
