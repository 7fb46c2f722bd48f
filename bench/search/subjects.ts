/** The clusters to search, and how to tell their defects from a round's line. The search is told none of this. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { RoundLine } from '../../model/records/campaign.ts';
import type { BriefFinding } from '../../model/records/finding.ts';
import { HOSTS } from '../planted/hosts.ts';
import { readMistake } from '../planted/mistake.ts';
import { etcdRelease, plant, type Planted } from '../planted/plant.ts';

export type Symptom = (finding: BriefFinding, line: RoundLine) => boolean;

export interface Subject {
  readonly name: string;
  /** `tuning` and `set-aside` for the planted mistakes, `real` and `reports` for the others. */
  readonly group: string;
  /** What must be on PATH. */
  readonly needs: string;
  readonly isForged?: boolean;
  readonly shows: Symptom;
  prepare(): Planted;
  /** The same without the defect. */
  control?(): Planted;
}

const unforged =
  (...checks: string[]): Symptom =>
  ({ check, model }) =>
    checks.includes(check) && model !== 'forged';

const leaderless: Symptom = ({ check, model }) => check === 'no-leader' && model === 'forged';

function real(name: string, needs: string, compose: string, shows: Symptom, isForged = false): Subject {
  const prepare = (): Planted => ({ flags: ['--compose', compose], env: process.env });
  return { name, group: 'real', needs, shows, isForged, prepare };
}

const THREE = 'examples/etcd/three-members.yml';
const ONE = 'examples/etcd/one-member.yml';
const RQLITE = 'examples/rqlite/cluster.yml';

export const ETCD_DEFECTS = [
  real('etcd-overflow', 'etcd', THREE, ({ summary }) => summary.includes('term should be set'), true),
  real(
    'etcd-20418',
    'etcd',
    THREE,
    unforged('linearizability', 'revision-fell', 'transaction-cycle', 'stale-listing'),
  ),
  // A leader that is only cut off can cost a lease too, by renewing it in vain.
  real(
    'etcd-15247',
    'etcd',
    THREE,
    (finding, line) =>
      unforged('early-expiry')(finding, line) &&
      /"(pause|cpu-load|disk-stall)"/.test(JSON.stringify(line.sequence)),
  ),
];

const OTHER_DEFECTS = [
  real('consul-overflow', 'consul', 'examples/consul/cluster.yml', leaderless, true),
  real('rqlite-1712', 'rqlited', RQLITE, leaderless, true),
  // Applied twice, a transaction reads its own write, and a swap that succeeded is told that it failed.
  real(
    'rqlite-1629',
    'rqlited',
    RQLITE,
    unforged('duplicate-insert', 'transaction-cycle', 'unwritten-value', 'unwritten-read'),
  ),
];

/** Each on the cluster of its sequence in `examples/`, and on a release where no other report has the same symptom, if there is one. */
const REPORTS = (
  [
    [13766, '3.5.2', THREE, 'revisions-differ', 'replicas-differ', 'hashes-differ'],
    [14370, '3.5.4', ONE, 'lost-write', 'linearizability', 'revision-fell'],
    [14685, '3.5.5', THREE, 'revisions-differ'],
    [15220, '3.5.7', ONE, 'watch-progress'],
    [17780, '3.5.13', ONE, 'revision-fell'],
    [18089, '3.5.14', ONE, 'watch-gap'],
    [19179, '3.5.17', ONE, 'watch-gap'],
  ] as const
).map(([report, release, compose, ...checks]): Subject => ({
  name: `etcd-${report}`,
  group: 'reports',
  needs: 'go',
  shows: unforged(...checks),
  prepare: () => ({ flags: ['--compose', compose], env: etcdRelease(release) }),
}));

function plantedIn(group: string): Subject[] {
  const folder = join('bench/planted', group);
  return readdirSync(folder).map((file) => {
    const { name, host, edits } = readMistake(join(folder, file));
    const shows: Symptom = (finding) => !HOSTS[host].ownDefects.test(`${finding.check} ${finding.summary}`);
    return {
      name,
      group,
      needs: 'go',
      shows,
      prepare: () => plant(host, edits),
      control: () => plant(host, []),
    };
  });
}

export function allSubjects(): Subject[] {
  return [...plantedIn('tuning'), ...plantedIn('set-aside'), ...ETCD_DEFECTS, ...OTHER_DEFECTS, ...REPORTS];
}

export function firstHit(lines: readonly RoundLine[], shows: Symptom): RoundLine | undefined {
  return lines.find((line) => line.findings.some((finding) => shows(finding, line)));
}
