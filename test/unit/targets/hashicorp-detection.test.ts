/** Compose files as people write them for Consul and rqlite, and what is detected in each. */
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { flattenHcl } from '../../../targets/consul/hcl.ts';
import { consul } from '../../../targets/consul/index.ts';
import { rqlite } from '../../../targets/rqlite/index.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith, ROOT } from '../../support/files.ts';

/** Two services alike, and any others. */
function detect(member: object, files = {}, others = {}) {
  const services = { a: member, b: member, ...others };
  const folder = folderWith({ ...files, 'compose.yml': stringify({ services }) });
  return detectCluster(loadDeployment([join(folder, 'compose.yml')], {}));
}

/** Runs a command line with a stand-in for `program`, and returns the arguments that it was given. */
function argumentsGiven(program: string, [first, ...rest]: string[] = [], environment = {}) {
  const folder = folderWith({ [program]: '#!/bin/sh\nprintf "%s\\n" "$@"\n' });
  spawnSync('chmod', ['+x', join(folder, program)]);
  const env = { ...environment, PATH: `${folder}${delimiter}${process.env.PATH}` };
  return spawnSync(first, rest, { env, encoding: 'utf8' }).stdout.trimEnd().split('\n');
}

test.for([
  ['consul', 8300, 8500],
  ['rqlite', 4002, 4001],
] as const)('the %s example', async ([system, peerPort, clientPort]) => {
  const cluster = await detectCluster(loadDeployment([join(ROOT, 'examples', system, 'cluster.yml')], {}));
  const member = { peers: [{ port: peerPort }], client: { port: clientPort } };
  expect(cluster).toMatchObject({
    target: { name: system },
    members: [member, member, member],
    timeouts: { heartbeatMs: 100, electionMs: 1000 },
  });
});

describe('Consul', () => {
  const image = 'hashicorp/consul:1.15';

  test('client agents and other commands are not members', async () => {
    const { members, others, timeouts } = await detect(
      { image, command: 'agent -server -client 0.0.0.0 -server-port=9300 -http-port 9500' },
      {},
      {
        client: { image, command: 'agent -retry-join a -server-port 1' },
        demoted: { image, command: 'agent -server=false' },
        job: { image, command: 'consul kv put server true' },
        nomad: { image: 'hashicorp/nomad', command: 'agent -server' },
      },
    );
    expect(others.map(({ name }) => name)).toEqual(['client', 'demoted', 'job', 'nomad']);
    expect(members[0]).toMatchObject({ peers: [{ port: 9300 }], client: { port: 9500 } });
    expect(timeouts.electionMs).toBe(5000);
  });

  test('files merge in name order, then come flags, then -hcl', async () => {
    const { members, timeouts } = await detect(
      {
        image,
        command: ['agent', '-http-port=3', '-server-port=3', '-hcl', 'ports { server = 4 }'],
        environment: { CONSUL_LOCAL_CONFIG: '{"performance": {"raft_multiplier": 2}, "client_addr": "::1"}' },
        volumes: ['./config:/consul/config'],
      },
      {
        'config/a.json': '{"server": true, "performance": {"raft_multiplier": 9}, "ports": {"http": 1}}',
        'config/z.hcl': 'client_addr = "127.0.0.1 0.0.0.0"\nacl { tokens { master = "root" } }',
        'config/z.txt': 'server = false',
      },
    );
    expect(members[0]).toMatchObject({ peers: [{ port: 4 }], client: { port: 3, login: { token: 'root' } } });
    expect(timeouts).toEqual({ heartbeatMs: 200, electionMs: 2000 });
  });

  test.for([
    'cert_file = "/c.pem" key_file = "/k.pem"',
    'tls { defaults { cert_file = "/c.pem" key_file = "/k.pem" } grpc { cert_file = "/other" } }',
  ])('TLS from %s', async (keys) => {
    const hcl = `${keys} ports = { http = -1, https = 8501 }`;
    const [member] = (
      await detect({
        image,
        command: ['agent', '-server', '-client=0.0.0.0', `-hcl=${hcl}`],
      })
    ).members;
    const files = { cert: '/c.pem', key: '/k.pem' };
    expect(member).toMatchObject({ peerKeys: files, client: { port: 8501, tls: files } });
  });

  test('HTTP that is out of reach and an address that bypasses the proxy are named', async () => {
    for (const flag of ['-client 127.0.0.2', '-client unix:///run/consul', '-http-port=-1']) {
      expect((await detect({ image, command: `agent -server ${flag}` })).members[0].client).toEqual({
        problem: expect.stringContaining('nor on 127.0.0.1'),
      });
    }
    await expect(detect({ image, command: 'agent -server -advertise 192.0.2.1' })).rejects.toThrow(
      /bypass the proxy/,
    );
  });

  test("the image's entrypoint is stood in for", () => {
    const folder = join(folderWith(), 'new config');
    const environment = { CONSUL_CONFIG_DIR: folder, CONSUL_LOCAL_CONFIG: '{"a": "\\n $b"}' };
    const command = consul.imageCommand?.({ image, environment }, ['agent', '-hcl=a = 1']);
    expect(argumentsGiven('consul', command, environment)).toEqual([
      'agent',
      '-data-dir=/consul/data',
      `-config-dir=${folder}`,
      '-hcl=a = 1',
    ]);
    expect(readFileSync(join(folder, 'local.json'), 'utf8').trim()).toBe(environment.CONSUL_LOCAL_CONFIG);
    expect(consul.imageCommand?.({ image, environment }, ['consul', 'agent'])).toBeUndefined();
  });

  test('comments, strings, lists and heredocs hide no setting and invent none', () => {
    const text = `# server = false
      url = "http://a/#b" // server = false
      /* server = false
      */ retry_join = ["a", "b"]
      bind_addr = "{{ GetInterfaceIP \\"eth0\\" }}"
      note = <<END
      server = false }
      END
      services = [{ port = 1 }]
      segment "x" { port = 2 }
      server = true`;
    expect(Object.fromEntries(flattenHcl(text))).toEqual({
      url: 'http://a/#b',
      retry_join: 'b',
      bind_addr: '{{ GetInterfaceIP "eth0" }}',
      note: expect.stringContaining('server'),
      'services.port': '1',
      'segment.x.port': '2',
      server: 'true',
    });
  });
});

describe('rqlite', () => {
  const image = 'rqlite/rqlite:8.17.0';

  test("the image's defaults and variables count, and its shell is no member", async () => {
    const { members, others, timeouts } = await detect(
      {
        image,
        command: '-raft-timeout 300ms -raft-election-timeout=0.5s',
        environment: { HTTP_ADDR: ':81' },
      },
      {},
      { shell: { image, command: '/bin/rqlite -H a' } },
    );
    expect(members[0]).toMatchObject({ peers: [{ port: 4002 }], client: { port: 81 } });
    expect(others.map(({ name }) => name)).toEqual(['shell']);
    expect(timeouts).toEqual({ heartbeatMs: 30, electionMs: 500 });
  });

  test('keys, and a user who may do all that the client does', async () => {
    const users = [
      { username: 'reader', password: '1', perms: ['query'] },
      { username: 'writer', password: '2', perms: ['query', 'execute'] },
      { username: '*', perms: ['status'] },
    ];
    const command = '-node-cert /n.crt -node-key /n.key -http-cert /h.crt -http-key /h.key -auth /users.json';
    const service = { image, command, volumes: ['./users.json:/users.json'] };
    expect((await detect(service, { 'users.json': JSON.stringify(users) })).members[0]).toMatchObject({
      peerKeys: { cert: '/n.crt', key: '/n.key' },
      client: { tls: { cert: '/h.crt', key: '/h.key' }, login: { username: 'writer', password: '2' } },
    });
    expect((await detect(service, { 'users.json': '[' })).members[0].client).toHaveProperty('problem');
  });

  test("the program's own default for clients, which is on loopback, will do", async () => {
    const command = ['sh', '-c', 'rqlited -raft-addr $$(hostname):5002 /data'];
    expect((await detect({ image: 'custom', command })).members[0]).toMatchObject({
      peers: [{ port: 5002 }],
      client: { port: 4001 },
    });
  });

  test("the image's entrypoint is stood in for", () => {
    const command = rqlite.imageCommand?.({ image, environment: { DATA_DIR: "/it's $here" } }, ['-fk']);
    expect(argumentsGiven('rqlited', command, { HOSTNAME: 'n1' })).toEqual([
      '-node-id=n1',
      '-http-addr=0.0.0.0:4001',
      '-http-adv-addr=n1:4001',
      '-raft-addr=0.0.0.0:4002',
      '-raft-adv-addr=n1:4002',
      '-fk',
      "/it's $here",
    ]);
  });
});
