/**
 * A server counts a TTL from some moment between a request's start and its return. So a lease is certain to be alive
 * only while each acknowledged renewal returned within one TTL of the previous one's start, and then until one TTL
 * after the last one's start. Its key must be in every listing that began after the grant and returned by that time.
 *
 * That assumes that the servers' clocks keep pace with ours. etcd gives a TTL in wall-clock time, and Consul warns of
 * skew, so no expiry is early if a clock was shifted at any time since the lease was asked for.
 */
import { callsOf } from '../../checker/calls.ts';
import { inconsistencies } from '../../checker/inconsistency.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { WorkloadCheck } from '../workload.ts';
import type { LeaseOperation } from './operations.ts';

const OWN = ['grant', 'renew', 'leased'] as const;

const PROBLEMS = {
  'early-expiry': 'key(s) vanished while their leases were kept alive',
  'stale-listing': 'key(s) were missing from one listing, and in a later one',
};

export interface Example {
  readonly key: string;
  readonly acknowledged: HistoryEvent;
  /** The listing that lacked the key. */
  readonly missing: Pick<HistoryEvent, 'node' | 'ms'>;
  readonly earlyByMs: number;
}

interface Guarantee {
  /** The position of the grant's acknowledgement. */
  readonly grantedAt: number;
  readonly askedMs: number;
  readonly untilMs: number;
  /** The grant or renewal that gave it. */
  readonly by: HistoryEvent;
}

interface Absence {
  check: keyof typeof PROBLEMS;
  readonly example: Example;
  /** The position at which the listing returned. */
  readonly seenAt: number;
  readonly wasClockShifted: boolean;
}

export const checkLeases: WorkloadCheck = ({ history, shiftedClocks = [] }, { writersOf }) => {
  const doubts = new Set<string>();
  const alive = new Map<string, Guarantee>();
  const absences = new Map<string, Absence>();

  for (const { invocation, outcome, invokedAt, returnedAt } of callsOf<LeaseOperation>(history, OWN)) {
    const { type, f, key, value, ms: returnedMs } = outcome;
    if (type !== 'ok') continue;
    if (invocation.ms === undefined || returnedMs === undefined) {
      doubts.add('some of their lines have no "ms"');
    } else if (f === 'grant') {
      const other = writersOf(key).find((writer) => !OWN.some((own) => own === writer));
      if (other !== undefined) doubts.add(`"${other}" changes their keys too`);
      else {
        alive.set(key, {
          grantedAt: returnedAt,
          askedMs: invocation.ms,
          untilMs: invocation.ms + value.ttlMs,
          by: outcome,
        });
      }
    } else if (f === 'renew') {
      const guarantee = alive.get(key);
      const untilMs = invocation.ms + value.ttlMs;
      if (guarantee && returnedMs < guarantee.untilMs && untilMs > guarantee.untilMs) {
        alive.set(key, { ...guarantee, untilMs, by: outcome });
      }
    } else {
      const listed = new Set(value.map((name) => key + name));
      // No key is granted twice, so if one is listed again, a listing was stale and nothing need have expired.
      for (const [leased, absence] of absences) {
        if (listed.has(leased) && absence.seenAt < invokedAt) absence.check = 'stale-listing';
      }
      for (const [leased, { grantedAt, askedMs, untilMs, by }] of alive) {
        if (returnedMs >= untilMs) {
          alive.delete(leased);
        } else if (grantedAt < invokedAt && leased.startsWith(key) && !listed.has(leased)) {
          const missing = { node: outcome.node, ms: returnedMs };
          const earlyByMs = Math.floor(untilMs - returnedMs);
          const example = { key: leased, acknowledged: by, missing, earlyByMs };
          const wasClockShifted = shiftedClocks.some(
            ({ fromMs, toMs }) => fromMs < returnedMs && toMs > askedMs,
          );
          absences.set(leased, { check: 'early-expiry', example, seenAt: returnedAt, wasClockShifted });
          alive.delete(leased);
        }
      }
    }
  }

  const isExcused = ({ check, wasClockShifted }: Absence): boolean =>
    check === 'early-expiry' && wasClockShifted;
  return [
    ...inconsistencies(
      PROBLEMS,
      [...absences.values()].filter((absence) => !isExcused(absence)),
    ),
    ...[...doubts].map((cause) => ({ reason: `not all leases can be judged, since ${cause}` })),
  ];
};
