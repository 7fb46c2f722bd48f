/** The clusters to search, and how to tell their known defects from a round's line. The search is told none of this. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RoundLine } from '../../model/records/campaign.ts';
import type { BriefFinding } from '../../model/records/finding.ts';
import { toyRaftFiles } from '../../test/support/toy-raft.ts';

export interface Subject {
  readonly program: string;
  /** Gives the Compose file, which it may write into `folder`. */
  compose(folder: string): string;
  readonly defects: Readonly<Record<string, (finding: BriefFinding, line: RoundLine) => boolean>>;
}

const unforged =
  (...checks: string[]) =>
  ({ check, model }: BriefFinding): boolean =>
    checks.includes(check) && model !== 'forged';

const leaderless = ({ check, model }: BriefFinding): boolean => check === 'no-leader' && model === 'forged';

/** A test node with one defect of a kind that none of the real ones has. */
function toy(defect: string, check: string): Subject {
  return {
    program: 'toy-raft',
    compose(folder) {
      mkdirSync(folder, { recursive: true });
      for (const [name, text] of Object.entries(toyRaftFiles(`-${defect}`))) {
        writeFileSync(join(folder, name), text);
      }
      return join(folder, 'cluster.yml');
    },
    defects: { [`toy: ${defect}`]: unforged(check) },
  };
}

export const SUBJECTS: Readonly<Record<string, Subject>> = {
  etcd: {
    program: 'etcd',
    compose: () => 'examples/etcd/three-members.yml',
    defects: {
      'etcd term overflow': ({ summary }) => summary.includes('term should be set'),
      'etcd#20418, stale read': unforged('linearizability', 'transaction-cycle', 'stale-listing'),
      // A leader that is only cut off can cost a lease too, by renewing it in vain.
      'etcd#15247, leases': (finding, { sequence }) =>
        unforged('early-expiry')(finding) && /"(pause|cpu-load)"/.test(JSON.stringify(sequence)),
    },
  },
  consul: {
    program: 'consul',
    compose: () => 'examples/consul/cluster.yml',
    defects: { 'Consul term overflow': leaderless },
  },
  rqlite: {
    program: 'rqlited',
    compose: () => 'examples/rqlite/cluster.yml',
    defects: {
      'rqlite#1712, term overflow': leaderless,
      // Applied twice, a transaction reads its own write, and a swap that succeeded is told that it failed.
      'rqlite#1629, duplicate': unforged(
        'duplicate-insert',
        'transaction-cycle',
        'unwritten-value',
        'unwritten-read',
      ),
    },
  },
  'toy-votes': toy('grants-all', 'two-votes'),
  'toy-terms': toy('obeys-old-leaders', 'stale-term-accepted'),
};

export function firstHit(
  lines: readonly RoundLine[],
  shows: Subject['defects'][string],
): RoundLine | undefined {
  return lines.find((line) => line.findings.some((finding) => shows(finding, line)));
}
