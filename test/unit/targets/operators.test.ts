/** Which actions a system has, and the requests of the operators for which no real server is at hand. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { relaunched } from '../../../deployment/relaunch.ts';
import { defaultKinds, descriptorOf } from '../../../faults/index.ts';
import { Refused } from '../../../model/errors.ts';
import { openCatalogue } from '../../../targets/catalogue.ts';
import { consul } from '../../../targets/consul/index.ts';
import { rqlite } from '../../../targets/rqlite/index.ts';
import { faultsOf, type Target } from '../../../targets/target.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';

const fileWith = (yaml: string) => `${folderWith({ 'compose.yml': yaml })}/compose.yml`;

const clusterIn = (...paths: string[]) => detectCluster(loadDeployment(paths, {}));

const misfitOf = (target: Target, kind: string, settings = {}) =>
  descriptorOf(kind, faultsOf(target)).misfit({ kind: 'after', ms: 0 }, settings);

async function scripted(target: Target, ...answers: [status: number, body?: unknown][]) {
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const [status, body] =
      answers[requests.push(`${request.method} ${request.url} ${await text(request)}`.trim()) - 1];
    response.writeHead(status).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { address, port } = server.address() as AddressInfo;
  const nodeAt = (peer: string) => peer.split(':')[0];
  const operator = target.administration.connect({ address, port, timeoutMs: 60_000, node: 'n1', nodeAt });
  onTestFinished(() => (operator.close(), void server.close()));
  return { operator, requests };
}

test('an action that a system lacks is refused with the reason, and is not drawn', async () => {
  expect(misfitOf(consul, 'defragment')).toMatch(/we know of none for the system "consul"/);
  expect(misfitOf(consul, 'add-member')).toBeUndefined();
  expect(misfitOf(consul, 'add-member', { learner: true })).toMatch(/a learner could never vote/);
  expect(defaultKinds(faultsOf(consul))).toContain('snapshot');
  expect(defaultKinds(faultsOf(consul))).not.toContain('defragment');

  const store = ['cluster', 'conan'].map((name) => `${ROOT}/examples/raft-kv/${name}.yml`);
  const lines =
    'x-conan: { members: [n1, n2, n3], peer-port: 7000, system: command, http: { remove-member: "DELETE /{member}" } }';
  const { target } = await clusterIn(...store, fileWith(lines));
  expect(misfitOf(target, 'remove-member')).toMatch(/"http" in x-conan has no "members"/);
});

test("a plug-in's fault takes the place of the action with its name", async () => {
  const source = `export default ({ settings }) => ({
    faults: { snapshot: { settings: settings.onNode({}), start: async () => ({ touched: 1 }) } } })`;
  const { targets } = await openCatalogue({ path: 'mine.mjs', text: source });
  const named = faultsOf(targets[0]).filter(({ kind }) => kind === 'snapshot');
  expect(named).toMatchObject([{ family: 'plug-in' }]);
});

test('a member of etcd is started to join with the list that the cluster gave', async () => {
  const cluster = await clusterIn(etcdCompose('etcd'));
  const { service } = relaunched(
    cluster.members[0],
    { joining: { 'initial-cluster': 'n1=http://n1:2380' } },
    cluster,
  );
  expect(service.command.join(' ')).toContain('--initial-cluster n1=http://n1:2380 --listen');
  expect(service.environment.ETCD_INITIAL_CLUSTER_STATE).toBe('existing');
});

test('one server is a cluster only if nothing suggests that it has peers', async () => {
  const alone = (flags: string) =>
    clusterIn(
      fileWith(`services: { n1: { command: "etcd --listen-peer-urls http://0.0.0.0:2380 ${flags}" } }`),
    );
  expect((await alone('')).members).toHaveLength(1);
  await expect(alone('--initial-cluster n1=http://n1:2380,n2=http://n2:2380')).rejects.toThrow(
    'found 1 etcd member, whose settings do not say that it has no peers',
  );
});

test('Consul hands over to a server by its Raft ID, and an old release refuses', async () => {
  const list = { Servers: [{ ID: 'abc', Node: 'two', Address: 'n2:8300', Voter: true }] };
  const { operator, requests } = await scripted(consul, [200, list], [200, {}], [200, list], [404]);
  await operator.transferLeadership('n2');
  expect(requests[1]).toBe('POST /v1/operator/raft/transfer-leader?id=abc');
  await expect(operator.transferLeadership('n2')).rejects.toBeInstanceOf(Refused);
});

test('rqlite hands over, takes a snapshot and vacuums', async () => {
  const nodes = [{ id: '2', addr: 'n2:4002' }];
  const { operator, requests } = await scripted(
    rqlite,
    [200, { nodes }],
    [200],
    [200],
    [200, { results: [{}] }],
    [204],
  );
  await operator.transferLeadership('n2');
  await operator.snapshot();
  await operator.defragment();
  expect(requests.slice(1)).toEqual([
    'POST /leader?wait {"id":"2"}',
    'POST /snapshot',
    'POST /db/execute [["VACUUM"]]',
  ]);
  await expect(operator.snapshot()).rejects.toBeInstanceOf(Refused);
});
