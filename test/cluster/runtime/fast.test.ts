/** `--fast` on real members. What it changed is read from their own logs and from the wire. */
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { cli, readRunFolder, round } from '../../support/cli.ts';
import { NODES } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime, RUNTIMES } from '../../support/needs.ts';

const FAST_BULK = ['--fast', '--workload', 'bulk'];

/** The follower is down until the leader has cut its log three times. With `for`, the round waits for that. */
const LAG = `
  - { when: { after: 100ms }, inject: [{ kill: { node: follower-1, as: lagging, for: 60s } }] }
  - { when: { event: snapshot-saved, node: leader }, times: 3, inject: [] }
  - { when: { after: 500ms }, inject: [{ start: { node: lagging } }] }`;

const snapshotsIn = ({ messages }) => messages.filter(({ message }) => message === 'snapshot');

test.for(RUNTIMES)(
  'etcd with configuration files: a follower that lags needs a snapshot (%s)',
  async (runtime, context) => {
    const image = needRuntime(context, runtime, 'etcd-current');
    const settingsOf = (name: string) => ({
      name,
      'data-dir': '/etcd-data',
      'initial-cluster': NODES.map((node) => `${node}=http://${node}:2380`).join(),
      'listen-peer-urls': 'http://0.0.0.0:2380',
      'initial-advertise-peer-urls': `http://${name}:2380`,
      'listen-client-urls': 'http://0.0.0.0:2379',
      'advertise-client-urls': `http://${name}:2379`,
      'election-timeout': 5000,
    });
    const files = Object.fromEntries(NODES.map((node) => [`conf/${node}.yml`, stringify(settingsOf(node))]));
    const services = NODES.map((node) => [
      node,
      { image, command: `etcd-current --config-file /conf/${node}.yml`, volumes: ['./conf:/conf:ro'] },
    ]);
    const folder = folderWith({
      ...files,
      'compose.yml': stringify({ services: Object.fromEntries(services) }),
    });

    const run = await round(join(folder, 'compose.yml'), runtime, LAG, { args: FAST_BULK });
    expect(run.result.verdict, run.output).toBe('pass');
    expect(run.log('n1')).toContain('"election-timeout":"250ms"');
    expect(snapshotsIn(run)).not.toEqual([]);
    expect(readFileSync(join(folder, 'conf/n1.yml'), 'utf8')).toBe(files['conf/n1.yml']);
  },
);

test('Consul: a follower that lags needs a snapshot', async (context) => {
  needRuntime(context, 'local', 'consul');
  const run = await round(join(ROOT, 'examples/consul/cluster.yml'), 'local', LAG, { args: FAST_BULK });
  expect(run.result.verdict, run.output).toBe('pass');
  expect(snapshotsIn(run)).not.toEqual([]);
});

test('a finding records --fast, and is replayed with it unless told otherwise', async (context) => {
  needRuntime(context, 'local', 'etcd');
  const rule = stringify({ 'x-conan': { output: { findings: ['became leader'] } } });
  const args = ['--fast', '--compose', join(folderWith({ 'rule.yml': rule }), 'rule.yml')];
  const run = await round(join(ROOT, 'examples/etcd/three-members.yml'), 'local', '', { args });
  const file = join(run.out, 'findings/run-output-pattern.yml');
  expect(parse(readFileSync(file, 'utf8')).fast).toBe(true);

  const electionTimeoutWith = async (name: string, ...flags: string[]) => {
    const out = join(dirname(run.out), name);
    await cli(['replay', file, '--out', out, ...flags]);
    return /election = (\w+)/.exec(readRunFolder(out).log('n1'))?.[1];
  };
  expect(await electionTimeoutWith('as-found')).toBe('250ms');
  expect(await electionTimeoutWith('as-written', '--no-fast')).toBe('500ms');
});
