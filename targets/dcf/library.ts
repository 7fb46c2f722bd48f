/** What holds for every program that is built on the DCF library. */
import { z } from 'zod';
import { dcfCodec } from '../../codecs/dcf/index.ts';
import type { Timeouts } from '../../model/cluster.ts';
import { attempt } from '../../model/errors.ts';
import type { MemberSettings, Target } from '../target.ts';

const DEFAULT_ELECTION_SECONDS = 3;

export const DCF_LIBRARY = {
  codec: dcfCodec,
  // A frame that stalls midway closes its connection after this long.
  fixedTimerMs: 5000,
  // Only the configured leader, or a node that last voted for itself, campaigns sooner.
  slowStartTimeouts: 21,
  logPoints: [
    { point: 'became-pre-candidate', pattern: /heartbeat timeout, begin voting/, weight: 1 },
    { point: 'became-candidate', pattern: /pre-voting succeeded/, weight: 2 },
    { point: 'became-leader', pattern: /election is successful/, weight: 3 },
    { point: 'campaign-abandoned', pattern: /election timeout, become follower/, weight: 1 },
    { point: 'became-follower', pattern: /demote to FOLLOWER/, weight: 4 },
    { point: 'lost-quorum', pattern: /elc demote follower/, weight: 5 },
    { point: 'new-leader', pattern: /receive new leader's heartbeat/, weight: 1 },
    { point: 'log-mismatch', pattern: /pre log term is not match/, weight: 0.2 },
    { point: 'stale-message', pattern: /leader's term is less than mine/, weight: 0.2 },
  ],
} satisfies Partial<Target>;

export function timeoutsOf(electionSeconds?: string): Timeouts {
  const electionMs = 1000 * (Number(electionSeconds) || DEFAULT_ELECTION_SECONDS);
  return { electionMs, heartbeatMs: Math.floor(electionMs / 3) };
}

const memberList = z.array(z.object({ node_id: z.number(), ip: z.string(), port: z.number() }));

/** A node's own address in DCF's member list, which names it once for each stream, and those of its cluster. */
export function placeOf(members = '', nodeId = ''): Pick<MemberSettings, 'peers' | 'membership'> | undefined {
  const listed = attempt(() => memberList.parse(JSON.parse(members))) ?? [];
  const own = listed.find(({ node_id }) => node_id === Number(nodeId));
  const seeds = listed.map(({ ip, port }) => `${ip}:${port}`);
  return own && { peers: [{ host: own.ip, port: own.port }], membership: { seeds } };
}
