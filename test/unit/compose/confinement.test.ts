// Each key of a Compose file that acts outside the run is refused, or is gone from the file that really runs.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { describeProject } from '../../../compose/describe/project.ts';
import { withMounts } from '../../../deployment/service.ts';
import { BindCopies } from '../../../runtime/data/bind-copies.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { planContainers } from '../../../runtime/docker/setup/anchors.ts';
import { checkSupported } from '../../../runtime/docker/setup/support.ts';
import { loadProject } from '../../../compose/file/load.ts';
import { checkPublishable, checkSupported as checkOnLocal } from '../../../runtime/local/support.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';

const member = (name) =>
  `  ${name}: { image: etcd, command: "sh -c 'etcd --initial-advertise-peer-urls http://${name}:2380'" }\n`;

/** Two members, and a job on line 4 with these keys. */
async function clusterWith(keys, rest = '', files = {}) {
  const text = `services:\n${member('a')}${member('b')}  job: { image: x, command: 'true', ${keys} }\n${rest}`;
  return detectCluster(
    loadDeployment([join(folderWith({ 'cluster.yml': text, ...files }), 'cluster.yml')], {}),
  );
}

const checkOnDocker = ({ deployment }) => checkSupported(deployment);

function derive(cluster, more = {}) {
  const data = { bindCopies: new BindCopies(cluster.deployment.instances, '/copies'), inMemory: [] };
  const text = cluster.deployment.toComposeFile({
    ...planContainers(cluster, { id: 'run' }, data),
    publishesPorts: false,
    destinations: [],
    tools: { image: 'tools', platform: 'linux/arm64' },
    presentImages: ['etcd'],
    ...more,
  });
  return JSON.parse(text);
}

test.for([
  ['network_mode: host', "would run outside the cluster's network"],
  ['network_mode: bridge', "would run outside the cluster's network"],
  ['network_mode: "container:mine"', "would run outside the cluster's network"],
  ['network_mode: my-network', "would run outside the cluster's network"],
  ['volumes_from: ["container:mine"]', 'would write to the volumes of an outside container'],
  ['volumes: [{ type: cluster, source: mine, target: /v }]', 'has a type of mount that cannot be swapped'],
  ['pid: host', 'would share its processes'],
  ['ipc: "container:mine"', 'would share memory'],
  ['uts: host', 'would share its host name'],
  ['cgroup: host', 'would share control groups'],
  ['privileged: true', "could change this machine's kernel"],
  ['cap_add: [IPC_LOCK, SYS_TIME]', 'could change this machine with the capability SYS_TIME'],
  ['devices: ["/dev/sdb:/dev/data"]', 'could write to a device'],
  ['device_cgroup_rules: ["b 8:* rw"]', 'could write to the devices'],
  ['post_start: [{ command: x, privileged: true }]', 'would run a privileged hook'],
  ['use_api_socket: true', 'would control the Docker engine'],
  ['provider: { type: cloud }', 'would be made by a provider'],
  ['models: [one]', 'would start a model'],
])('Docker refuses %s', async ([keys, cause]) => {
  const cluster = await clusterWith(keys);
  expect(() => checkOnDocker(cluster)).toThrow(`cluster.yml:4: job ${cause}`);
});

test('Docker takes the same keys where they stay inside the run', async () => {
  const cluster = await clusterWith(
    'network_mode: "service:a", pid: "service:b", ipc: shareable, privileged: false, cap_add: [IPC_LOCK], devices: [/dev/fuse], volumes_from: ["b:ro"]',
  );
  checkOnDocker(cluster);
  expect(derive(cluster).services.job).toMatchObject({
    network_mode: 'service:conan-anchor-a',
    pid: 'service:b',
    volumes_from: ['b:ro'],
  });
});

test('Docker refuses a macvlan network with the subnet of a real one', async () => {
  const cluster = await clusterWith(
    '',
    'networks:\n  default: { driver: macvlan, ipam: { config: [subnet: 192.0.2.0/24] } }',
  );
  expect(() => checkOnDocker(cluster)).toThrow('cluster.yml:6: a macvlan network has the subnet');
});

test.for([checkOnDocker, checkOnLocal])('a socket is mounted only if `reach` names it: %#', async (check) => {
  const folder = folderWith();
  const socket = join(folder, 'run/engine.sock');
  mkdirSync(join(folder, 'run'));
  const server = createServer().listen(socket);
  await once(server, 'listening');
  onTestFinished(() => void server.close());

  for (const mount of [`${socket}:/s`, `${socket}:/s:ro`, `${folder}:/s:ro`]) {
    const keys = `volumes: ["${mount}"]`;
    const [unnamed, named] = [
      await clusterWith(keys),
      await clusterWith(keys, `x-conan: { reach: [${socket}] }`),
    ];
    expect(() => check(unnamed)).toThrow(`cluster.yml:4: job could reach what listens on ${socket}`);
    expect(() => check(named)).not.toThrow();
  }
  const copied = await clusterWith(`volumes: ["${folder}:/s"]`);
  expect(() => check(copied)).not.toThrow();
});

test('what would act on tags, caches, containers and watching tools is left out', async () => {
  const cluster = await clusterWith(
    `build: { context: ., tags: [mine], cache_to: [mine], pull: true }, external_links: [mine], cgroup_parent: mine,
    labels: [mine=1], label_file: mine, annotations: [mine=1], deploy: { labels: [mine=1] }, develop: { watch: [mine] },
    logging: { driver: mine }, networks: [lan], volumes: ['data:/data']`.replaceAll('\n', ''),
    `networks: { lan: { name: mine, driver: mine, driver_opts: { parent: mine }, ipam: { driver: mine } } }
volumes: { data: { name: mine, driver: mine, driver_opts: { device: mine } } }`,
  );
  const derived = derive(cluster);
  expect(derived.services.job).toMatchObject({ image: 'run-image-2', build: { context: '.' } });
  expect(JSON.stringify(derived)).not.toMatch(/mine|"pull"/);
});

test('an image is pulled only if the engine lacks it', async () => {
  const cluster = await clusterWith('pull_policy: always');
  const policyWith = (presentImages) => derive(cluster, { presentImages }).services.job.pull_policy;
  expect([policyWith(['x']), policyWith([])]).toEqual(['never', 'missing']);
});

test("the kernel's folders are read-only, and what would be relabelled is a copy", async () => {
  const { others } = await clusterWith('volumes: [/sys/fs:/a, ./config:/b:ro]', '', { config: '' });
  const [kernel, config] = others[0].service.mounts;
  const job = withMounts(others[0], [kernel, { ...config, isRelabelled: true }]);
  expect(new BindCopies([job], '/copies').applyTo(job).service.mounts).toMatchObject([
    { source: '/sys/fs', isReadOnly: true },
    { source: '/copies/0' },
  ]);
});

test('keys and mount options that are not modelled reach Docker as they were written', async () => {
  const { model, ...project } = loadProject(
    [join(folderWith({ 'cluster.yml': `services:\n${member('a')}${member('b')}` }), 'cluster.yml')],
    {},
  );
  const mount = {
    type: 'bind',
    source: project.folder,
    target: '/b',
    bind: { selinux: 'Z', propagation: 'rslave' },
  };
  const job = {
    ulimits: { nofile: 64 },
    environment: { UNSET: null, PRICE: '$1' },
    configs: [{ source: 'c', target: '/c', mode: 256 }],
    tmpfs: ['/run:size=1m'],
    volumes: [{ ...mount, read_only: true }],
  };
  const configs = { c: { content: 'text' } };
  const deployment = describeProject({
    ...project,
    model: { ...model, configs, services: { ...model.services, job } },
  });
  expect(derive(await detectCluster(deployment))).toMatchObject({
    configs,
    services: {
      job: {
        ...job,
        environment: { UNSET: null, PRICE: '$$1' },
        volumes: [{ ...mount, source: '/copies/0', read_only: true }],
      },
    },
  });
});

test.for(['devices: 5', 'post_start: x', 'configs: 5'])(
  'a malformed key is refused by name: %s',
  async (keys) => {
    const cluster = await clusterWith(keys);
    expect(() => checkOnLocal(cluster)).toThrow(
      `cluster.yml:4: the local runtime cannot honour "${keys.split(':')[0]}"`,
    );
  },
);

test("no container gets the engine's resolvers, and each knows the names in `reach`", async () => {
  const destinations = [{ host: 'vault', port: 8200, protocol: 'tcp', addresses: ['198.51.100.7'] }];
  const { services } = derive(await clusterWith('dns: [172.30.0.53]'), { destinations });
  const networked = Object.entries(services).filter(([, { network_mode }]) => network_mode === undefined);
  expect(networked.map(([name, { dns, extra_hosts }]) => [name, ...dns, ...extra_hosts])).toEqual([
    ['conan-proxy', '192.0.2.1', 'vault:198.51.100.7'],
    ['conan-anchor-a', '192.0.2.1', 'vault:198.51.100.7'],
    ['conan-anchor-b', '192.0.2.1', 'vault:198.51.100.7'],
    ['conan-anchor-job', '172.30.0.53', 'vault:198.51.100.7'],
  ]);
});

test('`reach` takes servers and sockets', async () => {
  const { deployment } = await clusterWith(
    '',
    'x-conan: { reach: ["vault:8200", "198.51.100.7:53/udp", /run/a.sock] }',
  );
  expect(deployment.settings.reach).toEqual([
    { host: 'vault', port: 8200, protocol: 'tcp' },
    { host: '198.51.100.7', port: 53, protocol: 'udp' },
    '/run/a.sock',
  ]);
});

test.for(['vault', 'vault:0', '1.2.3:80', 'a b:80', '10.0.0.0/8:80'])('`reach` refuses %s', async (entry) => {
  await expect(clusterWith('', `x-conan: { reach: ["${entry}"] }`)).rejects.toThrow(
    /cluster.yml:5: .*expected HOST:PORT/,
  );
});

test('local refuses a server in `reach`', async () => {
  const cluster = await clusterWith('', 'x-conan: { reach: ["vault:8200"] }');
  expect(() => checkOnLocal(cluster)).toThrow(
    'cluster.yml:5: the local runtime cannot honour a server in "reach"',
  );
});

test('local refuses a UDP port only where it would be published', async () => {
  const cluster = await clusterWith('ports: ["8600:8600/udp"]');
  expect(() => checkOnLocal(cluster)).not.toThrow();
  expect(() => checkPublishable(cluster.deployment)).toThrow(
    'cluster.yml:4: the local runtime cannot honour a published UDP port',
  );
});
