import { sum } from 'd3-array';
import type { Proxy } from '../../proxy/proxy.ts';
import { BEAT_MS, type Activity } from '../clients/pace.ts';

/** A step that fires by the clock should find operations under way. */
const LEAD_MS = 2 * BEAT_MS;

/** What a focused load follows: steps that fire, faults that begin or end, new leaders and snapshots. */
export function activityOf({ injections, tracer, stateCounts, fired, progress }: Proxy): Activity {
  const cursor = injections.first?.cursor;
  const { leader = 0, snapshot = 0 } = stateCounts;
  return {
    happenings: sum(fired) + tracer.faultRecords + leader + snapshot,
    // Some files are written only once in many operations.
    needsTraffic:
      (cursor !== undefined && progress === 'done') ||
      cursor?.armed?.when.kind === 'file' ||
      (cursor?.dueInMs ?? Infinity) < LEAD_MS,
  };
}
