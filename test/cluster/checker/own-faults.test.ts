// When the fault is ours or the machine's, the message is true, the exit code is 3, and the cluster gets no blame.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { agentOf } from '../../../bench/support/processes.ts';
import { CLI, cli, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines } from '../../support/files.ts';
import { leftoversIn, runsIn } from '../../support/leftovers.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const PATIENCE = { timeout: 120_000, interval: 10 };

function startFuzzing(context, runtime, more = {}) {
  const scratch = folderWith();
  const [out, env] = [join(scratch, 'out'), { TMPDIR: scratch, ...more }];
  const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'));
  const flags = [
    '--compose',
    compose,
    '--runtime',
    runtime,
    '--out',
    out,
    '--workload',
    'kv',
    '--only',
    'drop',
  ];
  const reach = (path) => vi.waitUntil(() => existsSync(join(out, path)), PATIENCE);
  return { ...startCli(['fuzz', ...flags], { env }), scratch, out, env, reach };
}

async function expectOurFault({ ended, out, scratch }, cause) {
  const runs = runsIn(scratch);
  const { status, stdout } = await ended;
  expect([status, stdout]).toEqual([3, expect.stringMatching(cause)]);
  expect(readJsonLines(out, 'rounds.jsonl').map(({ verdict }) => verdict)).toEqual(['pass', 'unknown']);
  expect((await cli(['report', out])).status).toBe(0);
  await cli(['down'], { env: { TMPDIR: scratch } });
  expect(leftoversIn(scratch, runs)).toEqual([]);
}

describe.for(RUNTIMES)('on %s', (runtime) => {
  test('the proxy dies in the second round', async (context) => {
    const fuzzing = startFuzzing(context, runtime);
    await fuzzing.reach('rounds/running-2/logs/n3.log');
    if (runtime === 'docker') {
      execFileSync('docker', ['kill', `${runsIn(fuzzing.scratch)[0].id}-conan-proxy-1`]);
    } else {
      process.kill(agentOf(fuzzing.child.pid), 'SIGKILL');
    }
    await expectOurFault(fuzzing, /the proxy stopped unexpectedly/);
  });

  test.for([
    ['its first step', ({ scratch }) => vi.waitUntil(() => runsIn(scratch).length > 0, PATIENCE)],
    ['the start of the members', ({ reach }) => reach('rounds/running-1/trace.jsonl')],
    ['the end of a round', ({ reach }) => reach('rounds.jsonl')],
  ])('kill -9 at %s leaves whole lines, and nothing after `down`', async ([, moment], context) => {
    const fuzzing = startFuzzing(context, runtime);
    await moment(fuzzing);
    fuzzing.child.kill('SIGKILL');
    await fuzzing.ended;
    const runs = runsIn(fuzzing.scratch);
    expect((await cli(['down'], fuzzing)).status).toBe(0);
    expect(leftoversIn(fuzzing.scratch, runs)).toEqual([]);
    const written = readdirSync(fuzzing.out, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
    for (const name of written) expect(() => readJsonLines(fuzzing.out, name)).not.toThrow();
  });
});

/** A way to the engine that can be cut, since other tests need the engine itself. */
async function relayToEngine() {
  const engine = execFileSync('docker', ['context', 'inspect', '--format', '{{.Endpoints.docker.Host}}']);
  const [path, sockets] = [join(folderWith(), 'engine.sock'), new Set()];
  const server = createServer({ allowHalfOpen: true }, (near) => {
    const far = connect({ path: String(engine).trim().replace('unix://', ''), allowHalfOpen: true });
    for (const socket of [near, far]) sockets.add(socket.on('error', () => [near.destroy(), far.destroy()]));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(path), 'listening');
  const cut = () => void [server.close(), ...[...sockets].map((socket) => socket.destroy())];
  onTestFinished(cut);
  return { DOCKER_HOST: `unix://${path}`, cut };
}

test('the engine goes away in the second round', async (context) => {
  needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const { DOCKER_HOST, cut } = await relayToEngine();
  const fuzzing = startFuzzing(context, 'docker', { DOCKER_HOST });
  await fuzzing.reach('rounds/running-2/logs/n3.log');
  cut();
  await expectOurFault(fuzzing, /the Docker engine went away/);
  expect((await fuzzing.ended).stderr).toContain('"conan-proxy down" removes the rest');
});

describe('a disk fills', () => {
  /** Runs `script` where `small` is a disk of that size. It gets the command as "$@". */
  function withSmallDisk(context, size, script, options) {
    const cwd = folderWith({ 'small/.keep': '' });
    const compose = etcdCompose(needRuntime(context, 'local', 'etcd'), options);
    const command = [process.execPath, CLI, 'run', '--compose', compose, '--runtime', 'local'];
    const shell = ['sh', '-c', `mount -t tmpfs -o size=${size} tmpfs small; ${script}`, 'sh', ...command];
    return {
      cwd,
      ...spawnSync('unshare', ['--map-root-user', '--mount', ...shell], { cwd, encoding: 'utf8' }),
    };
  }

  test('under the results, which keep whole lines', (context) => {
    const script = '"$@" --out small/out; status=$?; cp -r small/out .; exit $status';
    const { status, stdout, stderr, cwd } = withSmallDisk(context, '200k', script);
    expect([status, stdout + stderr]).toEqual([3, expect.stringMatching(/cannot write .*no space left/)]);
    expect(readJsonLines(cwd, 'out/trace.jsonl').length).toBeGreaterThan(0);
  });

  test('under the members, who then crash', (context) => {
    // A member writes a snapshot every few entries, and the filler waits for the workload.
    const script = `(until test -s out/history.jsonl; do sleep 0.01; done; cat /dev/zero > small/filler) &
      TMPDIR=$PWD/small "$@" --out out --workload bulk`;
    const { status, stdout, cwd } = withSmallDisk(context, '500m', script, {
      flags: () => '--snapshot-count 50',
    });
    expect([status, stdout]).toEqual([3, expect.stringMatching(/unknown: n\d ran out of disk space/)]);
    expect(JSON.parse(readFileSync(join(cwd, 'out/result.json'), 'utf8')).findings).toEqual([]);
  });
});

test('a run that `down` cannot remove is named, and keeps no other there', async () => {
  const scratch = folderWith();
  for (const [id, runtime] of Object.entries({ first: 'docker', second: 'local' })) {
    const folder = join(scratch, `conan-proxy-${process.getuid()}`, id);
    const owner = {
      id,
      runtime,
      folder,
      out: `/${id}`,
      host: hostname(),
      pid: process.pid,
      started: 'never',
    };
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'owner.json'), JSON.stringify(owner));
  }
  const { status, stderr } = await cli(['down'], {
    env: { TMPDIR: scratch, DOCKER_HOST: `unix://${scratch}/none` },
  });
  expect([status, stderr]).toEqual([
    3,
    expect.stringContaining('the run of /first: no Docker engine answers'),
  ]);
  expect(runsIn(scratch).map(({ id }) => id)).toEqual(['first']);
});

test('a member that runs but never serves gives no verdict', async (context) => {
  const member = (node) => (node === 'n3' ? { command: 'sleep 600' } : {});
  const rest = { 'x-conan': { members: ['n1', 'n2', 'n3'], 'election-timeout': '500ms' } };
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd'), { member, rest });
  const flags = ['--compose', compose, '--runtime', 'local'];
  const [round, up] = await Promise.all([
    cli(['run', ...flags], { cwd: folderWith() }),
    cli(['up', ...flags, '--duration', '16s'], { cwd: folderWith() }),
  ]);
  expect(round).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('n3: it accepts no client connection'),
  });
  expect(up).toMatchObject({
    status: 3,
    stdout: expect.stringContaining('no peer traffic of n3 reached the proxy'),
  });
});

test.for(RUNTIMES)(
  'two runs at once on %s keep apart, unless they name one folder',
  async (runtime, context) => {
    const cwd = folderWith();
    const member = (node) => ({ container_name: `mine-${node}`, volumes: [`${node}:/etcd-data`] });
    const volumes = Object.fromEntries(
      ['n1', 'n2', 'n3'].map((node) => [node, { name: `conan-test-${node}` }]),
    );
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
      member,
      rest: { volumes },
    });
    const into = (out) => cli(['run', '--compose', compose, '--runtime', runtime, '--out', out], { cwd });
    const [apart, ...rivals] = await Promise.all(['one', 'two', 'two'].map(into));
    expect(apart.status, apart.output).toBe(0);
    const refused = rivals.filter(({ status }) => status !== 0);
    expect(refused.length).toBeGreaterThan(0);
    for (const { stderr } of refused) {
      expect(stderr).toMatch(/another run \(process \d+\) is writing|would be overwritten/);
    }
  },
);
