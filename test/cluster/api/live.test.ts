// A running `up`, controlled from other processes; and the library's own failures.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { startCluster } from '../../../dist/api/index.js';
import { cli, readRunFolder, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const PATIENCE = { timeout: 60_000, interval: 100 };

test('the commands and the API steer the cluster that is named', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'));
  const cwd = folderWith({
    'late.yml':
      'version: 1\nsteps: [{ when: { at: after-leader-send, message: heartbeat }, inject: [delay: 1ms] }]',
    'bad.yml': 'version: 1\nsteps:\n  - { when: { after: 1s }, inject: [kill: { node: n9 }] }',
    'client.yml': 'version: 1\nsteps: [{ when: { at: client-request }, inject: [drop] }]',
  });
  const place = { cwd, env: { TMPDIR: cwd } };
  const ask = (line) => cli(line.split(' '), place);
  const refusal = async (line) => {
    const { status, stderr } = await ask(line);
    return `${status} ${stderr}`;
  };
  expect(await refusal('status')).toContain('2 error: no "conan-proxy up" is running');

  const up = (...flags) => startCli(['up', '--compose', compose, '--runtime', 'local', ...flags], place);
  const [a, b] = [up('--out', 'a', '--control-port', '0'), up('--out', 'b')];
  await Promise.all([a.printed(/leads term/), b.printed(/leads term/)]);
  expect(await refusal('heal')).toMatch(
    /^2 error: several clusters are up; pick one:\n {2}--out \S+\/[ab]\n/,
  );
  expect((await ask('inject --out a late.yml --repeat')).stdout).toMatch(/^injection 1, in force: late.yml/);
  expect(JSON.parse((await ask('status --out b --json')).stdout).injections).toEqual([]);
  // What a killed run leaves behind must not be taken for a live one.
  b.child.kill('SIGKILL');
  await b.ended;

  expect(await refusal('inject bad.yml')).toContain('2 error: bad.yml:3: ');
  expect(await refusal('inject client.yml')).toMatch(/^2 .* --proxy-clients/);
  const { port, token } = JSON.parse(readFileSync(join(cwd, 'a/control.json'), 'utf8'));
  const api = async (method, path, body?) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const url = `http://127.0.0.1:${port}/v1/${path}`;
    return (await fetch(url, { method, headers, body: JSON.stringify(body) })).json();
  };
  await api('POST', 'injections', { rule: 'drop the next three heartbeats' });
  await api('POST', 'injections', { rule: 'drop the next snapshot' });
  const [{ node }] = (await api('POST', 'injections', { rule: 'kill follower-1' })).faults;
  const { stdout } = await ask('status');
  expect(stdout).toMatch(new RegExp(`^${node} +follower +\\d+ +[1-9]\\d* +killed`, 'm'));
  expect(stdout).toContain('injection 3, waiting: drop the next snapshot (fired 0 of 1)');

  expect((await ask('heal 4')).stdout).toMatch(/^injection 4, healed: kill follower-1/);
  const { found } = await api('POST', 'wait', {
    for: { from: node, message: 'heartbeat-reply' },
    timeout: '1m',
  });
  expect(found).toMatchObject({ kind: 'message', from: node });
  await vi.waitUntil(async () => (await api('GET', 'status')).injections[1].state === 'done', PATIENCE);

  a.child.kill('SIGINT');
  const { status, output } = await a.ended;
  expect([status, existsSync(join(cwd, 'a/control.json'))]).toEqual([3, false]);
  expect(output).toContain('injection 2, step 0: drop on MsgHeartbeat');
  expect(output).toContain('unknown: injection 3, step 0 never fired');
  const { messages, result } = readRunFolder(join(cwd, 'a'));
  const hits = (id) => messages.filter(({ faults }) => faults?.some(({ injection }) => injection === id));
  expect(hits(2).map(({ deliveredMs }) => deliveredMs)).toEqual([undefined, undefined, undefined]);
  expect(hits(1).length).toBeGreaterThan(3);
  expect(result.injections.map(({ state }) => state)).toEqual(['in-force', 'done', 'waiting', 'healed']);
});

test('the library says why a cluster did not start', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'), { flags: () => '--no-such-flag' });
  const options = { compose: [compose], runtime: 'local', out: join(folderWith(), 'out') };
  await expect(startCluster(options)).rejects.toThrow(/did not start: n\d exited with status/);
});

test('a wait ends with its time, or with the cluster', async (context) => {
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'));
  const cluster = await startCluster({
    compose: [compose],
    runtime: 'local',
    out: join(folderWith(), 'out'),
  });
  context.onTestFinished(() => cluster.dispose());
  await expect(cluster.waitFor({ event: 'snapshot' }, { timeoutMs: 50 })).rejects.toThrow(
    /nothing matched {"event":"snapshot"} within 50ms\n[^]*n1 +(leader|follower)/,
  );
  await expect(cluster.addressOf('n1', 2379)).rejects.toThrow('n1 does not publish 2379');
  const waiting = expect(cluster.waitFor({ event: 'snapshot' })).rejects.toThrow('has stopped');
  expect((await cluster.dispose()).verdict).toBe('pass');
  await waiting;
});
