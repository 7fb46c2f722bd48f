// Rounds on clones of a running cluster, which already holds a key of ours. The saved-data test covers copying on Docker.
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { replay, startCluster } from '../../../dist/api/index.js';
import { cli, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const operation = (kind) => [{ when: { after: '0' }, inject: [{ [kind]: { node: 'leader', wait: true } }] }];

/** Every round is a finding, and its log shows whether the data had the key. */
const ALWAYS_FINDS = {
  commands: {
    service: 'n1',
    workload: ['etcdctl', 'put', 'other', '1'],
    check: ['etcdctl', 'get', 'conan-proxy/data/step-x'],
  },
  output: { findings: ['became leader'] },
};

test('clones start from the live data, and a finding keeps it', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd', 'etcdctl'));
  const folder = folderWith();
  // With a TMPDIR of its own, this cluster is the only one that is up.
  vi.stubEnv('TMPDIR', folderWith());
  context.onTestFinished(() => void vi.unstubAllEnvs());
  const live = await startCluster({ compose: [compose], runtime: 'local', out: join(folder, 'live') });
  context.onTestFinished(() => live.dispose());
  /** Returns the value that was written or read. */
  const perform = (kind) =>
    vi.waitFor(async () => {
      const { id } = await live.inject(operation(kind));
      await live.waitUntil(({ injections }) => injections.find((each) => each.id === id).state === 'done');
      const ended = () => readJsonLines(live.out, 'history.jsonl').filter(({ type }) => type !== 'invoke');
      const { type, value } = await vi.waitUntil(() => ended().at(-1)?.f === kind && ended().at(-1), 10_000);
      expect(type).toBe('ok');
      return value;
    }, 60_000);
  const written = await perform('write');

  await live.inject('pause n3');
  await expect(live.round({ fromLive: true })).rejects.toThrow('(pause n3) stops or starts members');
  await live.heal();

  // Had it met the key, it would have read a value that nothing in its history wrote.
  const round = await live.round({ fromLive: true, faults: [...operation('read'), ...operation('cas')] });
  expect(round).toMatchObject({ verdict: 'pass', steps: [{ fired: 1 }, { fired: 1 }] });

  const override = join(folder, 'override.yml');
  writeFileSync(override, stringify({ 'x-conan': ALWAYS_FINDS }));
  const flags = ['--compose', compose, '--compose', override, '--workload', 'command', '--only', 'delay'];
  const limits = ['--rounds', '1', '--shrink-budget', '0', '--out', join(folder, 'found')];
  const { status, output } = await cli(['fuzz', '--from-live', ...flags, ...limits]);
  expect(status, output).toBe(1);
  expect(await perform('read')).toBe(written);
  expect((await live.dispose()).verdict).toBe('pass');

  const moved = join(folder, 'moved');
  renameSync(join(folder, 'found'), moved);
  const { stderr } = await cli(['fuzz', '--resume', moved, '--rounds', '2']);
  const checks = readdirSync(join(moved, 'rounds')).map((name) =>
    readFileSync(join(moved, 'rounds', name, 'logs/commands/check.log'), 'utf8'),
  );
  expect(
    checks.map((log) => log.includes(written)),
    stderr,
  ).toEqual([true, true]);
  const file = join(
    moved,
    'findings',
    readdirSync(join(moved, 'findings')).find((name) => name.endsWith('.yml')),
  );
  const again = join(folder, 'again');
  expect(await replay({ file, times: 1, out: again })).toMatchObject({ reproduced: 1 });
  expect(readFileSync(join(again, 'logs/commands/check.log'), 'utf8')).toContain(String(written));
  rmSync(join(moved, 'live-data'), { recursive: true });
  await expect(replay({ file })).rejects.toThrow(
    'live-data: the data that the rounds start from is not there',
  );
});

test("a clone runs the program that the live cluster's variables chose", async (context) => {
  needRuntime(context, 'local', 'etcd', 'etcd-current');
  const cwd = folderWith();
  const compose = etcdCompose('etcd', { program: '${PROGRAM:-etcd}' });
  const flags = ['--compose', compose, '--runtime', 'local', '--out', 'live'];
  await startCli(['up', ...flags], { cwd, env: { PROGRAM: 'etcd-current' } }).printed(/leads term/);
  const { status, output } = await cli(['run', '--from-live', 'live'], { cwd });
  expect(output).toMatch(/running \S+etcd-current in place of/);
  expect(status, output).toBe(0);
});
