// The written scenarios break real etcd, with network faults alone.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, readRunFolder } from '../support/cli.ts';
import { folderWith, ROOT } from '../support/files.ts';
import { needRuntime } from '../support/needs.ts';

test.for([
  ['stale-read.yml', 'etcd', ['linearizability']],
  ['stale-read.yml', 'etcd-current', []],
  ['revoked-leases.yml', 'etcd', ['early-expiry']],
  ['revoked-leases.yml', 'etcd-current', []],
] as const)('%s on %s finds %j', async ([name, program, checks], context) => {
  needRuntime(context, 'local', program);
  const out = join(folderWith(), 'out');
  const args = ['replay', join(ROOT, 'examples/etcd', name), '--runtime', 'local', '--out', out];
  // A finding is tried until it shows.
  if (checks.length === 0) args.push('--times', '1');
  const { status, output } = await cli(args, { env: { ETCD: program } });
  const { steps, findings } = readRunFolder(out).result;
  expect(steps.filter(({ fired, times }) => fired < times)).toEqual([]);
  expect(findings).toMatchObject(
    checks.map((check) => ({ oracle: 'inconsistency', check, model: 'network' })),
  );
  expect(status, output).toBe(checks.length > 0 ? 1 : 0);
});
