/** Real clusters beside other servers of their system, which are either none of their business or peers that bypass the proxy. */
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const STRANGER = /has a peer that was not recognised as a member[^]*THAT-SERVICE/;

function composeOf(file: object, files = {}) {
  return join(folderWith({ ...files, 'compose.yml': stringify(file) }), 'compose.yml');
}

test('a discovery server is no member of the cluster that meets there', async (context) => {
  needRuntime(context, 'local', 'etcd', 'curl');
  const { status, output } = await round(join(ROOT, 'test/fixtures/groups/discovery.yml'), 'local');
  expect([status, output]).toEqual([0, expect.stringContaining('etcd on m1, m2, m3;')]);
});

test('a member that is left out, where the file does not show it, is caught when it is dialled', async (context) => {
  const commands = { service: 'n1', ready: 'etcdctl put k v', workload: 'true', check: 'true' };
  const settings = { system: 'command', codec: 'etcd', members: ['n1', 'n2'], 'peer-port': 2380, commands };
  const compose = etcdCompose(needRuntime(context, 'local', 'etcd', 'etcdctl'), {
    rest: { 'x-conan': settings },
  });
  const { status, output } = await round(compose, 'local');
  expect([status, output]).toEqual([3, expect.stringMatching(STRANGER)]);
});

test.for([
  ['keeps talking to the peer port is a peer', 'http://n1:2380/version?[1-20]', 3],
  ['only probes the peer port is none', 'http://n1:2380/version', 0],
])('a service that nobody dials, and that %s', async ([, url, expected], context) => {
  const image = needRuntime(context, 'local', 'etcd', 'curl');
  const caller = {
    image,
    command: ['curl', '--retry', '20', '--retry-connrefused', '--retry-delay', '1', url],
  };
  // The other members wait for it, so that it has called before the cluster is ready.
  const member = (node) =>
    node !== 'n1' && { depends_on: { caller: { condition: 'service_completed_successfully' } } };
  const { status, output } = await round(
    etcdCompose(image, { member, rest: { services: { caller } } }),
    'local',
  );
  expect([status, STRANGER.test(output)], output).toEqual([expected, expected !== 0]);
});

/** A script hides each agent's settings. The one of `dc2` and the client both use the servers' peer port. */
function consulWith(members: string[]) {
  const script = `exec consul agent -data-dir /data -client 0.0.0.0 -retry-interval 200ms -retry-interval-wan 200ms \\
    -hcl 'performance { raft_multiplier = 1 }' -disable-host-node-id $FLAGS`;
  const agent = (FLAGS: string) => ({
    image: 'consul',
    command: 'sh /start.sh',
    environment: { FLAGS },
    volumes: ['./start.sh:/start.sh:ro'],
  });
  const server = agent('-server -bootstrap-expect 3 -retry-join n1');
  const services = {
    ...{ n1: server, n2: server, n3: server },
    far: agent('-server -bootstrap -datacenter dc2 -retry-join-wan n1'),
    client: agent('-retry-join n1'),
  };
  const ready =
    'consul kv put -datacenter dc2 k v && consul kv put -http-addr client:8500 k v && consul kv put k v';
  const commands = { service: 'n1', ready, workload: 'true', check: 'true' };
  const settings = { system: 'consul', members, 'election-timeout': '1s', commands };
  return composeOf({ 'x-conan': settings, services }, { 'start.sh': script });
}

test("Consul's other data centre and client agent are no strangers, but a server that is left out is", async (context) => {
  needRuntime(context, 'local', 'consul');
  const runWith = (...members: string[]) =>
    round(consulWith(members), 'local', '', { args: ['--workload', 'command'] });
  const whole = await runWith('n1', 'n2', 'n3');
  expect(whole.status, whole.output).toBe(0);
  expect(await runWith('n1', 'n2')).toMatchObject({ status: 3, output: expect.stringMatching(STRANGER) });
});
