/**
 * A read at a weak `level` may be as old as it likes: no system here bounds that, or promises that one member's
 * answers never go back. What each does promise is that the value was committed.
 */
import { group } from 'd3-array';
import { callsOf } from '../../checker/calls.ts';
import { inconsistencies, type Breach } from '../../checker/inconsistency.ts';
import { isStrongLevel } from '../../checker/linearizability/operations.ts';
import { canonical } from '../../checker/linearizability/values.ts';
import { finalRegistersOf } from '../../checker/recovery/replicas.ts';
import type { Replica } from '../../model/records/observations.ts';
import type { WorkloadCheck } from '../workload.ts';
import { otherWriterOf, updatesIn, type Update } from './lost-writes.ts';
import type { RegisterOperation } from './operations.ts';

/** In a round, the workload chose the level as a weak one. In a history alone, any but these may promise more. */
const WEAK_LEVEL = /^\s*:?(stale|serializable|weak|none)\s*$/i;

const PROBLEMS = {
  'unwritten-read': 'stale read(s) gave a value that no successful or unknown write had given by then',
  'uncommitted-read': 'stale read(s) gave the value of a write that the settled cluster does not have',
};

type Read = Extract<RegisterOperation, { f: 'read' }>;

export const checkStaleReads: WorkloadCheck = ({ history, recovery, traffic }, context) => {
  if (!history.some((event) => 'level' in event && !isStrongLevel(event.level))) return [];
  const updates = updatesIn(history);
  const byKey = group(updates, ({ key }) => key);
  const byVersion = group(updates, ({ key, value }) => versionOf(key, value));

  const breaches: Breach<typeof PROBLEMS>[] = [];
  const unjudged = new Map<string, number>();
  const leaveOut = (why: string): void => void unjudged.set(why, (unjudged.get(why) ?? 0) + 1);
  for (const { invocation, outcome: read, returnedAt } of callsOf<Read>(history, ['read'])) {
    const { key, level = read.level } = invocation;
    if (read.type !== 'ok' || isStrongLevel(level)) continue;
    if (!traffic && !WEAK_LEVEL.test(String(level))) {
      leaveOut(`read at the level ${JSON.stringify(level)}`);
      continue;
    }
    // An absent key is the oldest state of all.
    if (read.value === null) continue;
    const writes = byVersion.get(versionOf(key, read.value)) ?? [];
    const sources = writes.filter(({ invokedAt }) => invokedAt < returnedAt);
    if (sources.length > 0) {
      const lacking = replicaLacking(
        sources,
        byKey.get(key) ?? [],
        key,
        recovery && finalRegistersOf(recovery),
      );
      if (lacking) breaches.push({ check: 'uncommitted-read', example: { read, ...lacking } });
      continue;
    }
    const other = otherWriterOf(key, context);
    if (other === undefined) breaches.push({ check: 'unwritten-read', example: { read } });
    else leaveOut(`stale read of a key that "${other}" changes`);
  }

  const doubts = [...unjudged].map(([why, amount]) => ({ reason: `no check judges ${amount} ${why}` }));
  return [...inconsistencies(PROBLEMS, breaches), ...doubts];
};

function versionOf(key: string, value: unknown): string {
  return `${typeof key} ${key} = ${canonical(value)}`;
}

/** A settled replica that holds neither the value that the `sources` wrote, nor one that could have replaced it. */
function replicaLacking(
  sources: readonly Update[],
  ofKey: readonly Update[],
  key: string,
  replicas: readonly Replica[] = [],
): object | undefined {
  // The loss of an acknowledged write is another check's finding.
  if (sources.some(({ outcome }) => outcome.type === 'ok')) return undefined;
  const writtenAt = Math.min(...sources.map(({ invokedAt }) => invokedAt));
  for (const { node, values } of replicas) {
    const final = values?.[key] ?? null;
    const writers = ofKey.filter((update) => update.value === final);
    const isOlder = writers.length > 0 && writers.every(({ returnedAt }) => returnedAt < writtenAt);
    if (values && (final === null || isOlder)) return { node, final };
  }
  return undefined;
}
