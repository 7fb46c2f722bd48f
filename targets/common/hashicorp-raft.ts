/** What all systems built on hashicorp/raft share. */
import { HASHICORP_CODECS } from '../../codecs/hashicorp/index.ts';
import type { Timeouts } from '../../model/cluster.ts';
import type { LogPoint, Target } from '../target.ts';

/** An RPC times out after this long, and the pause between failed appends grows to about the same. */
export const RAFT_FIXED_TIMER_MS = 10_000;

/** A leader sends ten heartbeats in one heartbeat timeout, at most. A follower waits for that timeout, a candidate for the other. */
export function raftTimeouts(heartbeatTimeoutMs: number, electionTimeoutMs = heartbeatTimeoutMs): Timeouts {
  return {
    heartbeatMs: heartbeatTimeoutMs / 10,
    electionMs: Math.max(heartbeatTimeoutMs, electionTimeoutMs),
  };
}

// Older versions of the library capitalise these lines.
export const RAFT_LOG_POINTS: readonly LogPoint[] = [
  { point: 'became-follower', pattern: /entering follower state/i, weight: 1 },
  { point: 'became-candidate', pattern: /entering candidate state/i, weight: 2 },
  { point: 'became-leader', pattern: /entering leader state/i, weight: 3 },
  { point: 'lost-leader', pattern: /heartbeat timeout .*reached, starting election/i, weight: 2 },
  { point: 'lost-quorum', pattern: /failed to contact quorum of nodes/i, weight: 5 },
  { point: 'newer-term', pattern: /has newer term, stopping replication/i, weight: 3 },
  { point: 'log-gap', pattern: /failed to get previous log/i, weight: 1 },
  { point: 'log-conflict', pattern: /clearing log suffix/i, weight: 8 },
  { point: 'pipeline-lost', pattern: /aborting pipeline replication/i, weight: 0.2 },
  { point: 'snapshot-saved', pattern: /snapshot (complete up to|to \d+ complete)/i, weight: 1 },
  { point: 'snapshot-applied', pattern: /installed remote snapshot/i, weight: 5 },
];

/** A program that speaks the library's protocol prints the library's lines, even if nothing else is known of it. */
export function withLibraryLogPoints(target: Target): Target {
  const gains = target.logPoints.length === 0 && HASHICORP_CODECS.includes(target.codec);
  return gains ? { ...target, logPoints: RAFT_LOG_POINTS } : target;
}
