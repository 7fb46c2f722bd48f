// Whole sequence files on real clusters: our own example, and those published with the paper.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, readRunFolder } from '../support/cli.ts';
import { folderWith } from '../support/files.ts';
import { keysLost } from '../support/formats.ts';
import { needRuntime, needShared } from '../support/needs.ts';

async function runOn(system, faults, env = {}) {
  const out = join(folderWith(), 'out');
  const flags = [
    '--compose',
    `examples/${system}/cluster.yml`,
    '--runtime',
    'local',
    '--faults',
    faults,
    '--out',
    out,
  ];
  const ended = await cli(['run', ...flags], { env });
  const folder = readRunFolder(out);
  expect(folder.result.steps.filter(({ fired, times }) => fired < times)).toEqual([]);
  return { ...ended, ...folder };
}

test('the example sequence runs on etcd, and the files that it leaves keep all of version 1', async (context) => {
  needRuntime(context, 'local', 'etcd');
  const { status, out } = await runOn('etcd', 'examples/faults.yml');
  for (const name of ['trace.jsonl', 'history.jsonl', 'result.json'])
    expect(keysLost('run', out, name)).toEqual([]);
  expect(status).toBe(0);
});

test('the same sequence runs on hashicorp/raft', async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  expect((await runOn('raft-kv', 'examples/faults.yml')).status).toBe(0);
});

test("the paper's etcd-17332 stalls the leader until it is deposed, which is legal", async (context) => {
  needRuntime(context, 'local', 'etcd');
  const { status, history, result } = await runOn(
    'etcd',
    needShared(context, 'conan-sequences/etcd-17332.json'),
  );
  expect(result.stateChanges.leader).toBeGreaterThan(0);
  expect(history.map(({ type }) => type)).toContain('info');
  expect(status).toBe(0);
});
