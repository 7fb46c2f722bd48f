// The written scenarios break the etcd that has their defect, and not the current one.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cli, readRunFolder } from '../support/cli.ts';
import { folderWith, ROOT } from '../support/files.ts';
import { needRuntime } from '../support/needs.ts';

describe.for([
  ['stale-read', 'linearizability'],
  ['revoked-leases', 'early-expiry'],
])('%s.yml', ([name, check]) => {
  async function replay(context, program: string) {
    needRuntime(context, 'local', program);
    const out = join(folderWith({}), 'out');
    const file = join(ROOT, 'examples/etcd', `${name}.yml`);
    const ended = await cli(['replay', file, '--runtime', 'local', '--out', out], { env: { ETCD: program } });
    const { result } = readRunFolder(out);
    expect(result.steps.filter(({ fired, times }) => fired < times)).toEqual([]);
    return { ...ended, result };
  }

  test('fails on etcd 3.4.23', async (context) => {
    const { status, result } = await replay(context, 'etcd');
    expect(result.findings).toMatchObject([{ oracle: 'inconsistency', check, model: 'network' }]);
    expect(status).toBe(1);
  });

  test('passes on current etcd', async (context) => {
    const { status, output } = await replay(context, 'etcd-current');
    expect(status, output).toBe(0);
  });
});
