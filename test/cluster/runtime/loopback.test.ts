// Members whose client ports listen in each of the possible ways. Our clients reach them all, and nobody else gains.
import { join } from 'node:path';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { Workspace } from '../../../runtime/host/workspace.ts';
import { Sandbox } from '../../../runtime/local/sandbox.ts';
import { interceptionRules } from '../../../runtime/network/wiring.ts';
import { round } from '../../support/cli.ts';
import { etcdCompose, NODES } from '../../support/etcd-compose.ts';
import { folderWith } from '../../support/files.ts';
import { needPrograms, needRuntime, RUNTIMES } from '../../support/needs.ts';

const LISTENERS = {
  n1: 'http://localhost:2379',
  n2: 'http://10.91.7.12:2379',
  n3: 'http://127.0.0.1:2379,http://10.91.7.13:2379',
};

/** The proxy's address on each runtime, and the port of the link that leads to the loopback of n1. */
const BACK_DOOR = { local: '10.91.7.1:19100', docker: '10.91.7.254:19100' };

const STEPS = `
- { when: { after: 1s }, inject: [restart: { node: n1 }] }
- { when: { after: 0s }, inject: [partition: { node: n1, for: 1s }] }`;

test.for(
  RUNTIMES.flatMap((runtime) => [
    [runtime, 'directly'],
    [runtime, 'through the proxy', '--proxy-clients'],
  ]),
)('on %s, our clients and no others reach a port on loopback %s', async ([runtime, , ...args], context) => {
  const image = needRuntime(context, runtime, 'etcd');
  const script = `while :; do for at in n1:2379 ${BACK_DOOR[runtime]} n2:2379 n3:2379; do
      busybox wget -qO /dev/null "http://$$at/version" 2> /dev/null && echo "reached $$at"; done; sleep 0.2; done`;
  const compose = etcdCompose(image, {
    flags: (node) => `--listen-client-urls ${LISTENERS[node]}`,
    member: (_, number) => ({ networks: { default: { ipv4_address: `10.91.7.1${number}` } } }),
    rest: {
      services: { neighbour: { image, command: ['sh', '-c', script] } },
      networks: { default: { ipam: { config: [{ subnet: '10.91.7.0/24' }] } } },
    },
  });
  const { status, output, history, log } = await round(compose, runtime, STEPS, { args });
  expect(status, output).toBe(0);
  expect(new Set(history.filter(({ type }) => type === 'ok').map(({ node }) => node))).toEqual(
    new Set(NODES),
  );
  expect(new Set(log('neighbour').match(/(?<=reached )\S+/g))).toEqual(new Set(['n2:2379', 'n3:2379']));
});

test('requests to Consul servers with the default address go through the proxy', async (context) => {
  const image = needRuntime(context, 'local', 'consul');
  const server = {
    image,
    command: 'consul agent -server -bootstrap-expect 3 -data-dir /data -retry-join n1 -retry-interval 200ms',
  };
  const file = JSON.stringify({ services: Object.fromEntries(NODES.map((node) => [node, server])) });
  const compose = join(folderWith({ 'cluster.yml': file }), 'cluster.yml');
  const steps = '- { when: { at: client-response, node: n2, method: PUT }, inject: [drop] }';
  const { status, output, trace } = await round(compose, 'local', steps, { args: ['--fast'] });
  expect(status, output).toBe(0);
  const answered = trace.filter(({ kind, status }) => kind === 'response' && status === 200);
  expect(new Set(answered.map(({ node }) => node))).toEqual(new Set(NODES));
});

test('a neighbour that routes 127.0.0.1 to a member does not get to its loopback', async (context) => {
  needPrograms(context, 'busybox');
  await Workspace.with(
    { out: folderWith(), runtime: 'local' },
    pino({ level: 'silent' }),
    async (workspace) => {
      const sandbox = await Sandbox.create(workspace);
      const addressByInstance = new Map([
        ['member', '10.91.8.2'],
        ['neighbour', '10.91.8.3'],
      ]);
      const network = { name: 'default', prefixLength: 24, proxyAddress: '10.91.8.1', addressByInstance };
      const anchors = [...addressByInstance.keys()];
      await sandbox.buildNetworks(anchors, [network], []);
      for (const anchor of anchors) {
        await sandbox.run(['sh', '-c', 'echo 1 > /proc/sys/net/ipv4/conf/all/route_localnet'], anchor);
      }
      await sandbox.run(
        ['sh', '-c', 'ip address flush dev lo && ip route add 127.0.0.1 via 10.91.8.2'],
        'neighbour',
      );
      sandbox.launch(
        ['busybox', 'httpd', '-f', '-p', '127.0.0.1:8080', '-h', folderWith({ 'index.html': 'inside' })],
        'member',
      );
      const ask = (from) =>
        sandbox.run(['timeout', '1', 'busybox', 'wget', '-qO-', 'http://127.0.0.1:8080/'], from);
      await vi.waitFor(async () => expect(await ask('neighbour')).toBe('inside'), { timeout: 30_000 });

      await sandbox.nft('member', interceptionRules('member', { links: [], clientLinks: [], addresses: {} }));
      await expect(ask('neighbour')).rejects.toThrow();
      await vi.waitFor(async () => expect(await ask('member')).toBe('inside'), { timeout: 30_000 });
    },
  );
});
