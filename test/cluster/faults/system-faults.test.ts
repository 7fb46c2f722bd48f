/** Node and link faults on real clusters. Their effect is read from the nodes' own logs and from what clients were told. */
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { readProcessFile } from '../../../runtime/host/process-table.ts';
import { cli, readRunFolder, round, startCli } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { runsIn } from '../../support/leftovers.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

/** Node's timers count whole milliseconds on a coarse clock, so a fault may end slightly before its time on the trace's. */
const TIMER_SLACK_MS = 10;

/** The record of a fault's end, and the nodes that served a request within `forMs` of its taking hold. */
function periodOf({ trace, history }, step, fault, forMs = 0) {
  const end = trace.find(
    (record) => record.phase === 'end' && record.step === step && record.fault === fault,
  );
  const isWithin = (ms) => ms > end.heldMs && ms < end.heldMs + forMs - TIMER_SLACK_MS;
  const invokedMs = new Map();
  const servers = new Set();
  for (const { type, process, node, ms } of history) {
    if (type === 'invoke') invokedMs.set(process, ms);
    if (type === 'ok' && isWithin(invokedMs.get(process)) && isWithin(ms)) servers.add(node);
  }
  return { ...end, isWithin, servers: [...servers].sort() };
}

const others = (node) => NODES.filter((other) => other !== node);
const occurrences = (text, part) => text.split(part).length - 1;

/** Settings for `etcdCompose` that run the members' commands through these scripts. */
function wrappedIn(scripts, member = () => ({})) {
  const wrapper = (node) => ({ entrypoint: ['sh', '/wrapper'], volumes: [`./${node}.sh:/wrapper:ro`] });
  return {
    files: Object.fromEntries(Object.entries(scripts).map(([node, script]) => [`${node}.sh`, script])),
    member: (node) => ({ ...(node in scripts && wrapper(node)), ...member(node) }),
  };
}

/** n2 keeps dialling a port of n1 that the proxy knows nothing of. */
const SIDE_CHANNEL = {
  n1: 'busybox nc -ll -p 7000 -e /bin/true & exec "$@"',
  n2: `while sleep 0.2; do busybox timeout 1 busybox nc n1 7000 2>/dev/null && echo side open || echo side shut; done & exec "$@"`,
};

describe.for(RUNTIMES)('on %s', (runtime) => {
  test('whole, one-way and partial partitions, and a bandwidth limit', async (context) => {
    const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
    const run = await round(
      etcdCompose(image, { ...wrappedIn(SIDE_CHANNEL), flags: () => '--pre-vote' }),
      runtime,
      `
- { when: { after: 500ms }, inject: [partition: { groups: [[n1], [n2, n3]], for: 4s }] }
- { when: { after: 6s }, inject: [partition: { node: leader, direction: in, as: deaf }] }
- { when: { event: leader }, inject: [reconnect: { node: deaf }] }
- { when: { after: 1s }, inject: [bandwidth: { node: leader, direction: out, rate: 10B/s }] }
- { when: { event: leader }, inject: [reconnect] }
- { when: { after: 1s }, inject: [partition: { node: n1, peers: n2, for: 2s }] }
- { when: { after: 3s }, inject: [partition: { node: n3 }] }`,
    );
    expect([run.result.verdict, run.result.touchedNothing], run.output).toEqual(['pass', []]);
    expect(run.result.steps.map(({ fired }) => fired)).toEqual([1, 1, 1, 1, 1, 1, 1]);

    const whole = periodOf(run, 0, 'partition', 4000);
    expect(whole.servers).toEqual(['n2', 'n3']);
    expect(Math.min(whole.touched, whole.packets)).toBeGreaterThan(0);

    // A leader that is heard but hears nothing can only be deposed by itself.
    expect(run.log(periodOf(run, 1, 'partition').node)).toContain(
      'stepped down to follower since quorum is not active',
    );

    const limit = periodOf(run, 3, 'bandwidth');
    expect(limit).toMatchObject({
      unit: 'byte',
      routes: others(limit.node).map((to) => ({ from: limit.node, to })),
    });
    expect(others(limit.node).map(run.log).join()).toContain('lost leader');

    const { isWithin } = periodOf(run, 5, 'partition', 2000);
    const crossed = run.messages.filter(({ deliveredMs }) => isWithin(deliveredMs));
    expect(crossed.length).toBeGreaterThan(0);
    expect(crossed.filter(({ from, to }) => from !== 'n3' && to !== 'n3')).toEqual([]);
    const sideOf = (node) =>
      run
        .log(node)
        .match(/(?<=side )\w+/g)
        .join(' ')
        .replace(/(\w+)( \1)+/g, '$1');
    expect(sideOf('n2'), run.log('n2')).toMatch(/^(shut )?open shut open .*shut open/);
  });

  test('pause, kill and graceful restart, and mixes of them, are no crashes', async (context) => {
    const image = needRuntime(context, runtime, 'etcd', 'etcdctl');
    const stopping = { n2: { stop_signal: 'SIGINT' }, n3: { stop_grace_period: '1s' } };
    // This shell keeps the stop signal from its child, so that the grace period runs out.
    const scripts = { n3: 'trap "" TERM; "$@"; exit' };
    const run = await round(
      etcdCompose(
        image,
        wrappedIn(scripts, (node) => ({ restart: 'always', ...stopping[node] })),
      ),
      runtime,
      `
- { when: { after: 0ms }, inject: [pause: { node: n3, for: 4s }, start: { node: n1 }, resume: { node: n2 }], optional: true }
- { when: { after: 5s }, inject: [pause: { node: n1 }, kill: { node: n1 }, restart: { node: n1 }, pause: { node: n1 }], optional: true }
- { when: { after: 4s }, inject: [start: { node: n1 }] }
- { when: { after: 1s }, inject: [pause: { node: n2 }, graceful-restart: { node: n2 }, graceful-restart: { node: n3 }] }
- { when: { after: 4s }, inject: [pause: { node: leader, as: old }] }
- { when: { event: leader }, inject: [resume: { node: old }, kill: { node: n2 }] }`,
    );
    expect(run.result.verdict, run.output).toBe('pass');
    expect(run.trace.filter(({ source }) => source === 'process')).toEqual([]);

    const pause = periodOf(run, 0, 'pause', 4000);
    expect(pause).toMatchObject({ touched: 2, unit: 'process' });
    expect(pause.servers).toEqual(['n1', 'n2']);
    expect(periodOf(run, 1, 'kill', 1000).servers).not.toContain('n1');
    expect(NODES.map((node) => occurrences(run.log(node), 'restarting member'))).toEqual([1, 2, 1]);
    expect(NODES.map((node) => /received (\w+) signal/.exec(run.log(node))?.[1])).toEqual([
      undefined,
      'interrupt',
      undefined,
    ]);
    const stops = run.trace.filter(({ fault, phase }) => fault === 'graceful-restart' && phase === 'end');
    expect(stops.filter(({ exitCode }) => exitCode === 137).map(({ node }) => node)).toEqual(['n3']);

    expect(run.stdout.match(/step .*(?= touched nothing)/g)?.sort()).toEqual([
      'step 0: resume on n2',
      'step 0: start on n1',
      'step 1: restart on n1',
    ]);
  });

  describe('under `up`, faults with no end', () => {
    async function startUp(context) {
      const scratch = folderWith();
      const mark = `mark-${scratch.slice(-6)}`;
      const inject = '[pause: { node: n1 }, partition: { node: n2 }, kill: { node: n3 }]';
      const file = etcdCompose(needRuntime(context, runtime, 'etcd', 'etcdctl'), {
        flags: () => `--initial-cluster-token ${mark}`,
        files: { 'faults.yml': `version: 1\nsteps: [{ when: { event: leader }, inject: ${inject} }]` },
      });
      const out = join(scratch, 'out');
      const options = { env: { TMPDIR: scratch }, cwd: dirname(file) };
      const flags = ['--compose', file, '--runtime', runtime, '--faults', 'faults.yml', '--out', out];
      const up = startCli(['up', ...flags], options);
      const processes = () =>
        readdirSync('/proc').filter((pid) => readProcessFile(pid, 'cmdline').includes(mark));
      const pausedIn = (id) => ['--filter', 'status=paused', '--filter', `label=conan-proxy.run=${id}`];
      await vi.waitUntil(() => runsIn(scratch).length > 0, { timeout: 120_000 });
      const [{ id }] = runsIn(scratch);
      const paused = () =>
        runtime === 'local'
          ? processes().filter((pid) => readProcessFile(pid, 'status').includes('(stopped)'))
          : execFileSync('docker', ['ps', '-q', ...pausedIn(id)], { encoding: 'utf8' })
              .split('\n')
              .filter(Boolean);
      await vi.waitUntil(() => paused().length > 0, { timeout: 120_000, interval: 200 });
      return { ...up, out, options, leftovers: () => [...processes(), ...paused()] };
    }

    test('are undone on Ctrl-C', async (context) => {
      const up = await startUp(context);
      up.child.kill('SIGINT');
      const { status, stdout } = await up.ended;
      expect([status, up.leftovers()]).toEqual([0, []]);
      expect(stdout).toContain('pause on n1 ends (processes: 1)');
      const ended = readRunFolder(up.out).trace.filter(({ phase }) => phase === 'end');
      expect(ended.map(({ fault }) => fault).sort()).toEqual(['kill', 'partition', 'pause']);
    });

    test('are removed by `down` after kill -9', async (context) => {
      const up = await startUp(context);
      up.child.kill('SIGKILL');
      await up.ended;
      expect((await cli(['down'], up.options)).status).toBe(0);
      await vi.waitUntil(() => up.leftovers().length === 0, { timeout: 30_000 });
    });
  });
});

test("on Docker, the user's workload only fails while the member that runs it is down", async (context) => {
  const commands = { service: 'n1', workload: 'etcdctl put a b', check: 'etcdctl put c d' };
  const image = needRuntime(context, 'docker', 'etcd', 'etcdctl');
  const { result, output, log } = await round(
    etcdCompose(image, { rest: { 'x-conan': { commands } } }),
    'docker',
    '- { when: { after: 0ms }, inject: [kill: { node: n1, for: 2s }] }',
    { args: ['--workload', 'command'] },
  );
  expect(result.verdict, output).toBe('pass');
  expect(log('commands/workload')).toContain('the container is stopped or paused');
});

test("a partition cuts Consul's gossip", async (context) => {
  const env = { CONSUL_IMAGE: needRuntime(context, 'local', 'consul') };
  const steps = '- { when: { after: 0ms }, inject: [partition: { node: follower-1, for: 5s }] }';
  const run = await round(join(ROOT, 'examples/consul/cluster.yml'), 'local', steps, { env });
  expect(run.result.verdict, run.output).toBe('pass');
  const { node, packets } = periodOf(run, 0, 'partition');
  // Consul says this only when a ping over UDP and its fallback over TCP have both failed.
  expect(others(node).map(run.log).join()).toContain(`Suspect ${node} has failed, no acks received`);
  expect(packets).toBeGreaterThan(0);
});
