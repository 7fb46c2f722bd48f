// Reading Compose files, and finding the cluster in them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { BindCopies } from '../../../runtime/data/bind-copies.ts';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { parseEnvFile } from '../../../compose/file/env-file.ts';
import { interpolate } from '../../../compose/file/interpolate.ts';
import { loadProject } from '../../../compose/file/load.ts';
import { checkSupported } from '../../../runtime/local/support.ts';
import { InputError } from '../../../model/errors.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';

function load(text, others = {}) {
  return loadDeployment([join(folderWith({ 'cluster.yml': text, ...others }), 'cluster.yml')], {});
}

const member = (name) =>
  `  ${name}:\n    image: etcd\n    command: etcd --initial-advertise-peer-urls http://${name}:2380\n`;
/** Two members; `more` continues the second, from line 8. */
const pair = (more = '') => `services:\n${member('a')}${member('b')}${more}`;

describe('a member is found from', () => {
  const PEER = 'http://n:7380';
  test.for([
    [
      'flags with spaces',
      `command: /usr/local/bin/etcd --initial-advertise-peer-urls ${PEER} --election-timeout 1250`,
    ],
    [
      'a list with single dashes',
      `entrypoint: etcd\n    command: [-initial-advertise-peer-urls=${PEER}, -election-timeout, 1250]`,
    ],
    [
      'flags with no program',
      `command: --data-dir /var/lib/etcd --initial-advertise-peer-urls=${PEER} --election-timeout=1250`,
    ],
    [
      'a list of variables',
      `environment: [ETCD_INITIAL_ADVERTISE_PEER_URLS=${PEER}, ETCD_ELECTION_TIMEOUT=1250]`,
    ],
    [
      'a configuration file',
      'command: etcd --config-file /etc/etcd.yml\n    volumes: [./etcd.yml:/etc/etcd.yml]',
    ],
    ['files of variables', 'env_file: [./shared.env, n.env]'],
    [
      'a shell script',
      `environment: { ME: n }\n    command: >\n      sh -c "sleep 1; exec etcd\n      --initial-advertise-peer-urls http://$\${ME}:7380 --election-timeout \${SLOW}"`,
    ],
  ])('%s', async ([, settings]) => {
    const files = {
      '.env': 'SLOW="1250" # ms\r\n',
      'etcd.yml': `initial-advertise-peer-urls: ${PEER}\nelection-timeout: 1250`,
      'shared.env': 'ETCD_ELECTION_TIMEOUT=1250',
      'n.env': `ETCD_INITIAL_ADVERTISE_PEER_URLS=${PEER}`,
    };
    const cluster = await detectCluster(load(pair(`  n:\n    image: etcd\n    ${settings}\n`), files));
    expect(cluster.members[2]).toMatchObject({
      name: 'n',
      peers: [{ host: 'n', port: 7380 }],
      client: { port: 2379 },
    });
    expect(cluster.timeouts).toEqual({ heartbeatMs: 100, electionMs: 1250 });
  });
});

test("gateways and jobs are no members, even with the members' environment", async () => {
  const environment = 'environment: { ETCD_LISTEN_PEER_URLS: "http://0.0.0.0:2380" }';
  const others = `  gateway: { command: etcd gateway start, ${environment} }\n  job: { command: etcdctl put a b, ${environment} }\n  web: { image: nginx }\n  idle: { command: sleep infinity, ${environment} }`;
  const cluster = await detectCluster(load(pair(others)));
  expect(cluster.others.map(({ name }) => name)).toEqual(['gateway', 'job', 'web', 'idle']);
});

test('replicas become members of their own, under the names that Compose would give them', async () => {
  const text =
    'name: My.Lab\nservices:\n  db:\n    command: etcd --listen-peer-urls http://0.0.0.0:2380\n    deploy: { replicas: 3 }';
  const { members } = await detectCluster(load(text));
  expect(members.map(({ name }) => name)).toEqual(['db-1', 'db-2', 'db-3']);
  expect(members[1].namesByNetwork.get('default')).toEqual(['db', 'mylab-db-2']);
});

test('x-conan says what the file does not show', async () => {
  const settings =
    'x-conan: { system: ETCD, members: [a, b], peer-port: "7000", election-timeout: 2s, tls: { cert: "/{node}.crt", key: /k } }';
  const { members, timeouts } = await detectCluster(
    load(`${settings}\nservices: { a: { image: x }, b: { image: x }, c: { image: x } }`),
  );
  expect(members).toMatchObject([
    { name: 'a', peers: [{ port: 7000 }] },
    { name: 'b', peerKeys: { cert: '/b.crt', key: '/k' } },
  ]);
  expect(timeouts.electionMs).toBe(2000);
});

test('an override merges as in Compose', () => {
  const folder = folderWith({
    'base.yml':
      'services: { a: { command: one, environment: [A=1, B=1], ports: [80], volumes: [./x:/x, ./y:/y] } }',
    'over.yml':
      'services: { a: { command: two 2, environment: { B: 2 }, ports: ["127.0.0.1:90-91:80-81"], volumes: [./z:/x:ro] } }',
  });
  const { a } = loadProject([join(folder, 'base.yml'), join(folder, 'over.yml')], {}).model.services;
  expect(a).toMatchObject({
    command: ['two', '2'],
    environment: { A: '1', B: '2' },
    ports: [
      { target: 80 },
      { target: 80, published: '90', host_ip: '127.0.0.1' },
      { target: 81, published: '91' },
    ],
    volumes: [{ source: join(folder, 'z'), target: '/x', read_only: true }, { target: '/y' }],
  });
});

test.for([
  [pair('    enviroment: {}'), ':8: unknown key "enviroment"; did you mean "environment"?'],
  [`x-a: &a\n  restrat: always\n${pair('    <<: *a')}`, ':2: unknown key "restrat"; did you mean "restart"?'],
  [pair('    depends_on: [c]'), ':8: unknown service "c"'],
  [pair('    depends_on: [b]'), ':8: services depend on each other: b -> b'],
  [pair('    networks: [lan]'), ':8: unknown network "lan"'],
  [pair('    volumes:\n      - data:/data'), ':9: unknown volume "data"'],
  [pair('    env_file: gone.env'), ':8: env_file: '],
  [pair('    user: ${WHO:?name a user}'), ':8: the variable WHO must be set: name a user'],
  [pair('    ports: [http]'), ':8: ports: expected [HOST:][PUBLISHED:]PORT, not "http"'],
  [pair('  "../c": {}'), ':8: ../c: expected a name of letters'],
  [pair('   image: ['), ':8: '],
  [pair('    network_mode: host'), ':8: the member b has "network_mode: host"'],
  [
    pair('networks:\n  default:\n    enable_ipv6: true'),
    ':10: peer traffic over IPv6 would bypass the proxy',
  ],
  [pair('    networks: [lan]\nnetworks: { lan: {} }'), ':2: the members a and b share no network'],
  [
    pair().replace('//b:', '//192.0.2.7:'),
    ':5: b tells its peers to dial "192.0.2.7", which is none of its own names',
  ],
  [pair('x-conan:\n  peer_port: 1'), ':9: unknown key "peer_port"; did you mean "peer-port"?'],
  [pair('x-conan:\n  system: ectd'), ':9: unknown system "ectd"; did you mean "etcd"?'],
  [pair('x-conan:\n  codec: tpc'), ':9: unknown codec "tpc"; did you mean "tcp"?'],
  [pair('x-conan:\n  members: [a, bb]'), ':9: unknown service "bb"; did you mean "b"?'],
  [pair('x-conan:\n  system: command\n  members: [a, b]'), ':8: the peer port of a is unknown'],
  ['services:\n  web: { image: nginx }', ':1: no service looks like a member of a known system'],
  ['', ':1: the file defines no services'],
  [pair('    working_dir: /usr/src/no-such-app'), ':8: the local runtime cannot honour a new path'],
  [pair('    cap_add: [NET_ADMIN]'), ':8: the local runtime cannot honour "cap_add"; use --runtime docker'],
  [pair('    deploy:\n      resources: {}'), ':9: the local runtime cannot honour "resources"'],
])('a mistake is named with its line: %#', async ([text, error]) => {
  const checked = (async () => checkSupported(await detectCluster(load(text))))();
  await expect(checked).rejects.toThrow(InputError);
  await expect(checked).rejects.toThrow(`cluster.yml${error}`);
});

test.for([
  ['$SET ${SET} $$SET $1', 'x x $SET $1'],
  ['${EMPTY:-a} ${EMPTY-a} ${UNSET-${SET}}', 'a  x'],
  ['${SET:+a} ${EMPTY:+a} ${EMPTY+a} ${UNSET+a}', 'a  a '],
])('interpolates %s', ([text, result]) => {
  expect(interpolate(text, (name) => ({ SET: 'x', EMPTY: '' })[name])).toBe(result);
});

test('an .env file keeps what its quoting means', () => {
  const text = `# comment\n\nexport A = one # note\nB='$A # kept'\nC="$A\\n\\$A\nline"\nD=a#b\nE=\nSHELL_ONLY\n`;
  const values = parseEnvFile('.env', text, (name) => ({ SHELL_ONLY: 's' })[name]);
  expect(values).toEqual({ A: 'one', B: '$A # kept', C: 'one\n$A\nline', D: 'a#b', E: '', SHELL_ONLY: 's' });
  expect(() => parseEnvFile('.env', 'A=1\nB="open\n', () => undefined)).toThrow(
    '.env:2: expected NAME=value',
  );
});

test('writable mounts get copies, which any mount inside them sees too, and a tmpfs outlives a restart', () => {
  const mounts = '[./certs:/a, ./certs/n1:/b:ro, ./config:/c:ro, ./missing:/d:ro, /dev:/e, disguised:/f]';
  const volumes = 'volumes: { disguised: { driver_opts: { type: none, o: bind, device: ./certs } } }';
  const { instances, folder } = load(`services: { a: { volumes: ${mounts}, tmpfs: /g } }\n${volumes}`, {
    'certs/n1/key': '',
    config: '',
  });
  const copies = new BindCopies(instances, join(folder, 'copies'));
  const sources = copies
    .applyTo(instances[0])
    .service.mounts.map(({ source }) => source.replace(`${folder}/`, ''));
  expect(sources).toEqual([
    'copies/0',
    'copies/0/n1',
    'config',
    'copies/1',
    '/dev',
    'copies/0',
    'copies/tmpfs-0',
  ]);
  expect(copies.prepare()).toEqual([{ original: join(folder, 'certs'), copy: join(folder, 'copies/0') }]);
  expect(readdirSync(join(folder, 'copies'))).toEqual(['1', 'tmpfs-0']);
});

test('lists of numbers merge too', () => {
  const folder = folderWith({
    'base.yml':
      'x-conan: { http: { read: "GET /{key}", write: "PUT /{key}", refused: [503] } }\nservices: { a: { expose: [80] } }',
    'over.yml': 'x-conan: { http: { refused: [503, 421] } }\nservices: { a: { expose: ["80", 90] } }',
  });
  const { settings } = loadProject([join(folder, 'base.yml'), join(folder, 'over.yml')], {});
  expect(settings.http.refused).toHaveLength(2);
});

test('an override can replace, remove, and add to x-conan', () => {
  const folder = folderWith({
    'base.yml':
      'x-conan: { tls: { cert: a, key: b } }\nservices: { a: { ports: [80], user: me, profiles: [] } }',
    'over.yml': 'x-conan: { tls: { key: c } }\nservices: { a: { ports: !override [90], user: !reset null } }',
  });
  const { model, settings } = loadProject([join(folder, 'base.yml'), join(folder, 'over.yml')], {});
  expect([model.services.a.ports, model.services.a.user]).toMatchObject([[{ target: 90 }], undefined]);
  expect(settings).toEqual({ tls: { cert: 'a', key: 'c' } });
});
