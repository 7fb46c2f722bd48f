// Roles on a real etcd whose traffic is not read. Its own log says who really led.
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startCluster } from '../../../dist/api/index.js';
import { cli, round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const PUT = 'etcdctl --command-timeout 1s --endpoints n1:2379,n2:2379,n3:2379 put k v';
const REFUSAL = /"leader" needs a leader, and nothing tells which member leads/;
const KILL = '- { when: { after: 0s }, inject: [kill: { node: leader }] }';

/** A codec that could show roles, and on this traffic never does. */
const PERHAPS =
  "export default ({ codecs }) => ({ codec: { ...codecs.tcp, name: 'some', roles: 'perhaps' } });";

/** etcd's own log point would tell the leader too, and sometimes first. */
const NO_LOG = { 'became-leader': { log: 'a line that etcd never prints' } };

const withStatus = (context) =>
  etcdCompose(needRuntime(context, 'local', 'etcd'), {
    rest: { 'x-conan': { codec: 'tcp', points: NO_LOG } },
  });

function withoutClient(context, settings) {
  const image = needRuntime(context, 'local', 'etcd', 'etcdctl');
  const system = { system: 'command', members: NODES, 'peer-port': 2380, 'election-timeout': '200ms' };
  const commands = { service: 'tester', workload: PUT, check: PUT };
  const services = { tester: { image, command: 'sleep 600' } };
  const rest = { 'x-conan': { ...system, commands, ...settings }, services };
  const flags = () => '--heartbeat-interval 20 --election-timeout 200';
  return etcdCompose(image, { rest, flags, files: { 'perhaps.mjs': PERHAPS } });
}

test.for([
  ['status', withStatus],
  ['log', (context) => withoutClient(context, { points: { leader: { log: 'became leader at term' } } })],
])(
  'by its %s, a paused leader gives way, and steps hit its successor',
  async ([source, compose], context) => {
    const steps = `
- { when: { at: before-leader-send }, inject: [pause: { node: leader, as: old }] }
- { when: { event: leader, as: new }, inject: [] }
- { when: { event: step-down, node: old }, inject: [resume: { node: old }] }
- { when: { at: after-follower-send, from: old }, inject: [delay: 1ms] }
- { when: { at: before-leader-receive }, inject: [delay: 1ms] }`;
    const { status, trace, messages, log, result } = await round(compose(context), 'local', steps);
    expect([status, result.unread]).toEqual([0, result.messages]);
    const hitBy = (step) => messages.find(({ faults }) => faults?.some((fault) => fault.step === step));
    const paused = trace.find(({ fault }) => fault === 'pause');
    const wins = trace.filter(({ point }) => point === 'leader');
    const before = wins.findLast(({ ms }) => ms <= paused.ms);
    const last = wins.findLast(({ ms }) => ms <= hitBy(4).deliveredMs);
    const next = wins.find(({ ms }) => ms > paused.ms);
    expect([paused.node, hitBy(3).from, hitBy(4).to]).toEqual([before.node, before.node, last.node]);
    expect(next).toMatchObject({ source, node: expect.not.stringMatching(paused.node) });
    for (const { node } of wins) expect(log(node)).toContain('became leader at term');
  },
);

test('under up, the status shows roles, and a rule aims at the leader', async (context) => {
  const out = join(folderWith(), 'out');
  const cluster = await startCluster({ compose: [withStatus(context)], runtime: 'local', out });
  context.onTestFinished(() => cluster.dispose());
  const { leader: old } = await cluster.status();
  const { faults } = await cluster.inject('isolate the leader');
  const { members } = await cluster.waitUntil(({ leader }) => ![undefined, faults[0].node].includes(leader));
  expect(faults[0].node).toBe(old);
  expect(members.map(({ role }) => role).sort()).toEqual(['follower', 'follower', 'leader']);
});

test('a running cluster that tells no leader refuses a step that names it, in a round and under up', async (context) => {
  const compose = withoutClient(context, { plugin: './perhaps.mjs', codec: 'some' });
  const cwd = folderWith({ 'kill.yml': `version: 1\nsteps:\n${KILL}` });
  const flags = ['--compose', compose, '--runtime', 'local', '--faults', 'kill.yml'];
  const inject = async () => {
    const cluster = await startCluster({ compose: [compose], runtime: 'local', out: join(cwd, 'live') });
    context.onTestFinished(() => cluster.dispose());
    // A fault that is over is no excuse.
    await cluster.inject('delay the next message by 1ms');
    return cluster.inject('kill the leader').catch((error) => error);
  };
  const [run, up, live] = await Promise.all([
    cli(['run', ...flags], { cwd }),
    cli(['up', ...flags], { cwd }),
    inject(),
  ]);
  for (const ended of [run, up]) {
    expect(ended).toMatchObject({ status: 2, stderr: expect.stringMatching(REFUSAL) });
  }
  expect(live).toMatchObject({ name: 'InputError', message: expect.stringMatching(REFUSAL) });
});

test.for([
  ['members', 'became leader at term', /leader|follower-\d/],
  ['none', 'a line that etcd never prints', /service:n\d/],
])('a campaign whose roles turn out to be told by %s draws to suit', async ([roles, log, names], context) => {
  const compose = withoutClient(context, { points: { leader: { log } } });
  const out = join(folderWith(), 'out');
  const flags = ['--only', 'restart', '--seed', '1', '--rounds', '2', '--shrink-budget', '0', '--out', out];
  const { status } = await cli(['fuzz', '--compose', compose, '--runtime', 'local', ...flags]);
  const [survey, next] = readJsonLines(out, 'rounds.jsonl');
  expect([status, survey.roles]).toEqual([0, roles]);
  expect(JSON.stringify(next.sequence)).toMatch(names);
  expect(next.fired[0]).toBeGreaterThan(0);
});
