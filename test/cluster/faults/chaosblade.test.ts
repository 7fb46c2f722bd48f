/** The choice of who makes system faults, and the real ChaosBlade on real containers where BLADE_DIR names one. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readProcessFile } from '../../../runtime/host/process-table.ts';
import { requireProgram } from '../../../runtime/host/programs.ts';
import { REPLIES, standIn } from '../../support/blade.ts';
import { CLI, readRunFolder, startCli } from '../../support/cli.ts';
import { NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needBlade } from '../../support/installed.ts';
import { markedCluster, MEGABYTE, effectsIn, running } from '../../support/loads.ts';
import { needRuntime } from '../../support/needs.ts';

const BESIDE_ENGINE = process.env.PRIVATE_ENGINE_PID
  ? [join(ROOT, 'scripts/private-engine'), '--inside']
  : [];
const PATIENTLY = { timeout: 120_000, interval: 200 };

/** Runs the command where the engine's process ids are valid. Signals go to its whole group, as a terminal's do. */
function startBesideEngine(args: string[], env: object) {
  const [program, ...rest] = [...BESIDE_ENGINE, process.execPath, CLI, ...args];
  const child = spawn(program, rest, { detached: true, env: { ...process.env, ...env } });
  let output = '';
  let isOver = false;
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (bytes) => (output += bytes));
  const ended = once(child, 'close').then(([status]) => ((isOver = true), { status, output }));
  const signal = (name: string) => (isOver || process.kill(-child.pid, name), ended);
  onTestFinished(async () => void (await signal('SIGTERM')));
  return { ended, signal, output: () => output };
}

function start(command: string, compose: string, steps: string, env: object) {
  const folder = folderWith({ 'faults.yml': `version: 1\nsteps:${steps}\n` });
  const out = join(folder, 'out');
  const files = ['--compose', compose, '--faults', join(folder, 'faults.yml'), '--out', out];
  return { out, ...startBesideEngine([command, '--system-faults', 'chaosblade', ...files], env) };
}

function statusOf(uid: string, env: object) {
  return JSON.parse(execFileSync('blade', ['status', uid], { env, encoding: 'utf8' })).result.Status;
}

test('a blade that cannot reach the containers is an error if asked for, and otherwise passed over', async (context) => {
  const { compose } = markedCluster(needRuntime(context, 'docker', 'etcd'));
  const { env, calls } = standIn(REPLIES.created, REPLIES.destroyed, REPLIES.created, REPLIES.destroyed);
  const up = (...args: string[]) =>
    startCli(['up', '--compose', compose, '--out', join(folderWith(), 'out'), ...args], { env });

  expect(await up('--system-faults', 'chaosblade', '--runtime', 'local').ended).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('the local runtime has none'),
  });
  expect(await up('--system-faults', 'chaosblade').ended).toMatchObject({
    status: 3,
    stderr: expect.stringContaining('cannot use ChaosBlade'),
  });
  const unasked = up('--json');
  for (const node of NODES) await unasked.printed(RegExp(`"from":"${node}"`));
  unasked.child.kill('SIGINT');
  expect(await unasked.ended).toMatchObject({
    status: 0,
    stderr: expect.stringMatching(/system faults are the built-in ones \(.*blade/),
  });
  // Out here, the private engine's process ids are those of strangers.
  if (process.env.PRIVATE_ENGINE_PID) expect(calls()).toEqual([]);
});

test('the real blade makes the loads, and a node may die under one', async (context) => {
  const env = needBlade(context);
  const { compose } = markedCluster(needRuntime(context, 'docker', 'etcd'), { mem_limit: '300m' });
  const steps = `
- when: { after: 0 }
  inject:
    - cpu-load: { node: n1, percent: 100, for: 1s }
    - memory-load: { node: n2, megabytes: 64, for: 6s }
    - disk-load: { node: n3, megabytes: 1, for: 1s }
    - network-loss: { node: n3, percent: 20, for: 1s }
- { when: { after: 6s }, inject: [{ restart: { node: n2 } }] }`;
  const { out, ended } = start('run', compose, steps, env);
  const { output } = await ended;
  const { result, trace } = readRunFolder(out);
  expect(result.verdict, output).toBe('pass');
  const effects = Object.fromEntries(effectsIn(trace).map((record) => [record.fault, record]));
  for (const [fault, least] of Object.entries({ cpu: 50, memory: 48 * MEGABYTE, disk: MEGABYTE })) {
    expect(effects[`${fault}-load`].by, output).toBe('chaosblade');
    expect(effects[`${fault}-load`].touched).toBeGreaterThanOrEqual(least);
  }
  expect(effects['memory-load'].touched).toBeLessThan(80 * MEGABYTE);
  const lacksNetem = output.includes('network delay and loss are the built-in ones');
  expect(effects['network-loss'].by).toBe(lacksNetem ? 'builtin' : 'chaosblade');
});

test.for(['SIGINT', 'SIGKILL'])(
  'after %s, no experiment of the real blade is left',
  async (signal, context) => {
    const env = needBlade(context);
    const { compose } = markedCluster(needRuntime(context, 'docker', 'etcd'), { mem_limit: '300m' });
    const steps =
      ' [{ when: { after: 1s }, inject: [{ memory-load: { node: n1, megabytes: 32, for: 108s } }] }]';
    const run = start('up', compose, steps, env);
    const down = () => startBesideEngine(['down', '--out', run.out], env).ended;
    onTestFinished(async () => void (await down()));
    const timer = await vi.waitUntil(() => running('sh', 'sleep 123; ', 'blade destroy')[0], PATIENTLY);
    const [uid] = /[0-9a-f]{16}(?=\0$)/.exec(readProcessFile(timer, 'cmdline'));

    await run.signal(signal);
    if (signal === 'SIGKILL') {
      expect([statusOf(uid, env), running('chaos_os', uid).length]).toEqual(['Success', 1]);
      expect((await down()).status).toBe(0);
    }
    expect(statusOf(uid, env)).toBe('Destroyed');
    expect(['chaos_os', 'nsexec', 'sh'].flatMap((program) => running(program, uid))).toEqual([]);
  },
);

/** A `tc` for kernels without netem and prio. It keeps blade's filters, and leads them into a queue that drops all or nothing. */
function tcWithoutNetem() {
  const tc = requireProgram('tc');
  const folder = folderWith({
    tc: `#!/bin/sh
case "$*" in
  *'prio bands 4') ${tc} qdisc add dev $4 root handle 1: htb && ${tc} class add dev $4 classid 1:4 htb rate 1gbit quantum 1500 ;;
  *'netem loss'*) ${tc} qdisc add dev $4 parent 1:4 handle 40: pfifo limit 0 ;;
  *'netem delay'*) ${tc} qdisc add dev $4 parent 1:4 handle 40: pfifo limit 1000 ;;
  *) exec ${tc} "$@" ;;
esac
`,
  });
  chmodSync(join(folder, 'tc'), 0o755);
  return folder;
}

test("the real blade's filters catch all of a node's peer packets and spare its clients", async (context) => {
  const { PATH } = needBlade(context);
  const { compose } = markedCluster(needRuntime(context, 'docker', 'etcd'));
  const steps = `
- when: { event: leader }
  inject:
    - network-loss: { node: n1, percent: 100, for: 5m }
    - network-delay: { node: n1, delay: 5ms, for: 5m }
    - network-delay: { node: n2, delay: 5ms, for: 5m }`;
  const run = start('up', compose, steps, { PATH: [tcWithoutNetem(), PATH].join(delimiter) });
  await vi.waitUntil(() => running('sh', 'sleep 315; ', 'blade destroy').length === 2, PATIENTLY);
  const docker = (...args: string[]) => execFileSync('docker', args, { encoding: 'utf8' }).trim();
  const proxy = docker(
    'ps',
    '--quiet',
    '--latest',
    '--filter',
    'label=com.docker.compose.service=conan-proxy',
  );
  const ask = (path: string) =>
    docker(
      'exec',
      proxy,
      'node',
      '-e',
      `fetch('http://n1:2379/${path}').then((r) => r.text()).then(console.log)`,
    );
  await vi.waitUntil(() => ask('health').includes('"false"'), PATIENTLY);
  expect(ask('version')).toContain('etcdserver');

  const { output } = await run.signal('SIGINT');
  expect(output).toContain('a network-delay on n1 is the built-in one: an interface takes one');
  const effects = effectsIn(readRunFolder(run.out).trace);
  const made = effects.filter(({ by, touched }) => by === 'chaosblade' && touched > 0);
  expect(made.map(({ fault, node }) => `${fault} ${node}`).sort()).toEqual([
    'network-delay n2',
    'network-loss n1',
  ]);
});
