// The written scenarios break real etcd, with network faults alone.
import { expect, test } from 'vitest';
import { replayExample } from '../../support/cli.ts';
import { needFuse, needRuntime } from '../../support/needs.ts';

test.for([
  ['stale-read.yml', 'etcd', ['linearizability', 'revision-fell']],
  ['stale-read.yml', 'etcd-current', []],
  ['revoked-leases.yml', 'etcd', ['early-expiry']],
  ['revoked-leases.yml', 'etcd-current', []],
] as const)('%s on %s finds %j', async ([name, program, checks], context) => {
  needRuntime(context, 'local', program);
  // A finding is tried until it shows.
  const args = checks.length === 0 ? ['--times', '1'] : [];
  const { status, output, result } = await replayExample(`etcd/${name}`, { args, env: { ETCD: program } });
  const { steps, findings } = result;
  expect(steps.filter(({ fired, times }) => fired < times)).toEqual([]);
  expect(findings).toMatchObject(
    checks.map((check) => ({ oracle: 'inconsistency', check, model: 'network' })),
  );
  expect(status, output).toBe(checks.length > 0 ? 1 : 0);
});

test('a power cut undoes a snapshot on etcd-current', async (context) => {
  needRuntime(context, 'local', 'etcd-current');
  needFuse(context);
  const { result, output } = await replayExample('etcd/defects/snapshot-undone.yml', {
    env: { ETCD: 'etcd-current' },
  });
  expect(result.findings, output).toContainEqual(
    expect.objectContaining({ check: 'lost-write', model: 'network' }),
  );
});

// 3.4.23 is older than the fixes of these reports.
const REPORTS = [
  ['15220-early-progress.yml', 'watch-progress'],
  ['17529-starved-stream.yml', 'watch-gap'],
  ['18089-compacted-delete.yml', 'watch-gap'],
  ['17780-crash-in-compaction.yml', 'revision-fell'],
] as const;

test.for(REPORTS)(
  'reports/%s finds %s on etcd, and nothing on etcd-current',
  async ([name, check], context) => {
    needRuntime(context, 'local', 'etcd', 'etcd-current');
    if (name.includes('crash')) needFuse(context);
    const replayOn = (ETCD, ...args) => replayExample(`etcd/reports/${name}`, { args, env: { ETCD } });
    const old = await replayOn('etcd');
    expect(old.result.findings, old.output).toContainEqual(expect.objectContaining({ check }));
    const current = await replayOn('etcd-current', '--times', '1');
    expect(current.status, current.output).toBe(0);
  },
);
