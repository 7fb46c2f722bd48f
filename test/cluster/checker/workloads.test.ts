/** The workloads beyond key-value: they pass on real members, and their oracles fire behind a broken front. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { untilItHappens } from '../../support/chance.ts';
import { cli, round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needPrograms } from '../../support/needs.ts';

const FRONT_PORT = 9000;
const FRONTS = `${join(ROOT, 'test/nodes/fronts')}:/fronts:ro`;

const RESTART = `
- { when: { at: before-leader-send, message: append }, times: 60, inject: [] }
- { when: { after: 1ms }, inject: [restart: { node: follower-1 }] }
- { when: { at: before-leader-send, message: append }, times: 60, inject: [] }`;
const THREE_SECONDS = '- { when: { after: 3s }, inject: [] }';

const run = (compose, workload, steps = '') =>
  round(compose, 'local', steps, { args: ['--workload', workload, '--seed', '1'] });
const checksOf = ({ result }) => result.findings.map(({ check }) => check).sort();
const acknowledged = ({ history }, f) => history.filter((event) => event.type === 'ok' && event.f === f);

function currentEtcd(context, options = {}) {
  needPrograms(context, 'etcd-current');
  return etcdCompose('etcd', { program: 'etcd-current', ...options });
}

/** Three servers. With `front`, clients reach each through the broken front, which is given that argument. */
function consul(context, { front = '', settings = '' } = {}) {
  needPrograms(context, 'consul');
  const start = front && `node /fronts/consul.mjs ${FRONT_PORT} ${front} & `;
  const server = {
    image: 'consul',
    command: ['sh', '-c', `${start}exec consul agent -config-file /server.hcl -config-file /more.hcl`],
    volumes: [
      FRONTS,
      `${join(ROOT, 'examples/consul/server.hcl')}:/server.hcl:ro`,
      './more.hcl:/more.hcl:ro',
    ],
  };
  const text = stringify({
    ...(front && { 'x-conan': { 'client-port': FRONT_PORT } }),
    services: Object.fromEntries(NODES.map((node) => [node, server])),
  });
  return join(folderWith({ 'cluster.yml': text, 'more.hcl': `${settings}\n` }), 'cluster.yml');
}

describe('on etcd', () => {
  test('leases are renewed through every member, across a restart', async (context) => {
    const ended = await run(currentEtcd(context), 'leases', RESTART);
    expect(ended.status, ended.output).toBe(0);
    expect(new Set(acknowledged(ended, 'renew').map(({ node }) => node))).toEqual(new Set(NODES));
    expect(acknowledged(ended, 'leased').at(-1).value.length).toBeGreaterThan(10);
  });

  test('watchers resume across a restart, and see what transactions wrote', async (context) => {
    // Streams have random lengths, so the one that was cut may still await its turn when the round ends.
    await untilItHappens(async () => {
      const ended = await run(currentEtcd(context), 'watch', `${RESTART}\n${THREE_SECONDS}`);
      expect(ended.status, ended.output).toBe(0);
      const streams = acknowledged(ended, 'watch');
      const { write, revision } = acknowledged(ended, 'txn').find(
        ({ value }) => Object.keys(value.write)[0],
      ).value;
      const [[key, value]] = Object.entries(write);
      expect(streams.flatMap((stream) => stream.value.changes)).toContainEqual({ revision, key, value });

      const restart = ended.trace.find(({ fault }) => fault === 'restart');
      const cut = ended.history.find(
        ({ f, node, ms }) => f === 'watch' && node === restart.node && ms > restart.ms,
      );
      const last = cut?.value.changes.at(-1);
      return streams.some(
        (stream) => last && stream.value.from === last.revision + 1 && stream.value.changes[0],
      );
    });
  });

  test('a front that drops, repeats, swaps and alters watch events is caught at each', async (context) => {
    const compose = currentEtcd(context, {
      program: 'sh /start.sh',
      member: (_node, number) => ({
        volumes: [FRONTS, './start.sh:/start.sh:ro'],
        environment: { NUMBER: number },
      }),
      files: { 'start.sh': `node /fronts/etcd.mjs ${FRONT_PORT} $NUMBER &\nexec etcd-current "$@"\n` },
      rest: { 'x-conan': { 'client-port': FRONT_PORT } },
    });
    const ended = await run(compose, 'watch');
    expect(checksOf(ended), ended.output).toEqual([
      'watch-gap',
      'watch-order',
      'watch-repeat',
      'watch-unwritten',
    ]);
  });

  test('the bulk load leaves a follower that hears no appends in need of a snapshot', async (context) => {
    const flags = () => '--snapshot-count 200 --snapshot-catchup-entries 200';
    const steps = `
- { when: { at: before-leader-send, message: append, to: follower-1 }, times: 150, inject: [drop] }`;
    const ended = await run(currentEtcd(context, { flags }), 'bulk', steps);
    expect(ended.status, ended.output).toBe(0);
    const snapshot = ended.messages.find(({ message, deliveredMs }) => message === 'snapshot' && deliveredMs);
    expect(snapshot.fields.dbBytes).toBeGreaterThan(0);
    expect(ended.log(snapshot.to)).toContain('applied snapshot');
  });

  test("the user's pattern is a finding, except in the lines that are ignored", async (context) => {
    const output = {
      findings: ['became (leader|follower) at term \\d+', '^mismatch'],
      ignore: 'became follower',
    };
    const ended = await run(currentEtcd(context, { rest: { 'x-conan': { output } } }), 'stale-reads');
    expect(acknowledged(ended, 'read')[0].level).toBe('serializable');
    expect([ended.status, checksOf(ended)], ended.output).toEqual([1, ['output-pattern', 'output-pattern']]);
    const examples = ended.result.findings.flatMap(({ evidence }) => evidence.examples);
    expect(
      new Set(examples.map(({ source, line }) => `${source} ${/became \w+|mismatch/.exec(line)}`)),
    ).toEqual(new Set(['log became leader', 'client mismatch']));
  });

  test('a bad pattern is refused, with its place', async (context) => {
    const compose = currentEtcd(context, {
      rest: { 'x-conan': { output: { ignore: ['fine', 'lost (leader'] } } },
    });
    const { status, stderr } = await cli(['run', '--compose', compose, '--runtime', 'local']);
    expect(stderr).toMatch(/cluster\.yml:5.*"lost \(leader" is not a regular expression: unterminated group/);
    expect(status).toBe(2);
  });
});

describe('on Consul', () => {
  test('sessions take the least TTL that the servers allow, and outlive a restart', async (context) => {
    const ended = await run(consul(context, { settings: 'session_ttl_min = "20s"' }), 'sessions', RESTART);
    expect(ended.status, ended.output).toBe(0);
    expect(new Set(acknowledged(ended, 'renew').map(({ value }) => value.ttlMs))).toEqual(new Set([20_000]));
  });

  test.for([
    ['ends sessions early', 'sessions', ['early-expiry']],
    ['applies part of a transaction', 'transactions', ['transaction-cycle']],
    ['shows stale reads what was never committed', 'stale-reads', ['uncommitted-read', 'unwritten-read']],
  ])('a front that %s is caught', async ([, workload, checks], context) => {
    const ended = await run(consul(context, { front: workload }), workload);
    expect([ended.status, checksOf(ended)], ended.output).toEqual([1, checks]);
  });
});
