/** Whom the survey takes for a member, given who listens where and what was heard. */
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { stringify } from 'yaml';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { recogniseProtocol } from '../../../runtime/survey/by-protocol.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';

const RAFT = 'GET /raft/stream';
const GRPC = 'PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n';
const OTHER = 'hello';

function deploymentOf(names: string[], settings = {}) {
  const services = Object.fromEntries(names.map((name) => [name, { image: 'app' }]));
  const folder = folderWith({ 'compose.yml': stringify({ 'x-conan': settings, services }) });
  return loadDeployment([join(folder, 'compose.yml')], {});
}

/** A server is `COMMAND @PORT,PORT`, and a dial is `DIALER LISTENER:PORT`. Gives the codec and `MEMBER:PORT`s. */
async function found(running: Record<string, string>, dials: Record<string, string[]>, settings = {}) {
  const servers = Object.entries(running).map(([name, text]) => {
    const [command, ports] = text.split(' @');
    return [name, { listeners: [{ words: command.split(' '), ports: ports.split(',').map(Number) }] }];
  });
  const openings = Object.entries(dials).flatMap(([sent, routes]) =>
    routes
      .map((route) => route.split(/[ :]/))
      .map(([dialer, listener, port]) => ({
        dialer,
        listener,
        port: Number(port),
        bytes: Buffer.from(sent),
      })),
  );
  const { target, members } = await detectCluster(
    deploymentOf(Object.keys(running), settings),
    async (candidates) => {
      const reading = recogniseProtocol({ servers: new Map(servers), openings }, candidates);
      return reading.members.size > 0 ? [reading] : [];
    },
  );
  const places = members.map(({ name, peers }) => `${name}:${peers.map(({ port }) => port).join('+')}`);
  return [target.codec.name, ...places].join(' ');
}

const STORES = { a: 'store @7000,8080', b: 'store @7000,8080', c: 'store @7000,8080' };
const FROM_LEADER = ['a b:7000', 'a c:7000'];

test('a member that nobody was heard to dial is known by its program and port', async () => {
  const running = { ...STORES, web: 'web @7000' };
  expect(await found(running, { [RAFT]: ['a b:7000'] })).toBe('etcd a:7000 b:7000 c:7000');
});

test.for([
  [RAFT, GRPC, 'etcd'],
  [GRPC, OTHER, 'grpc'],
])('%j on one port outranks %j on another', async ([stronger, weaker, codec]) => {
  const dials = { [weaker]: ['b a:8080', 'c a:8080'], [stronger]: FROM_LEADER };
  expect(await found(STORES, dials)).toBe(`${codec} a:7000 b:7000 c:7000`);
});

describe.for([
  [GRPC, 'grpc'],
  [OTHER, 'tcp'],
])('where peers open with %j', ([opening, codec]) => {
  const CLUSTER = `${codec} a:7000 b:7000 c:7000`;

  test.for([
    ['another program that is a client', 'web @7000', ['d a:7000']],
    ["a gateway that is the members' program", 'store gateway @9000', ['d a:7000']],
    ['a database', 'db @7000', ['a d:7000', 'b d:7000']],
    ['a worker that dials and is dialled', 'store worker @9000', ['d a:7000', 'a d:9000']],
  ])('%s is no member', async ([, d, routes]) => {
    const servers = { a: 'store serve @7000', b: 'store serve @7000', c: 'store serve @7000', d };
    expect(await found(servers, { [opening]: [...FROM_LEADER, ...routes] })).toBe(CLUSTER);
  });

  test('clients and their database are no cluster, even in one interpreter', async () => {
    const running = { a: 'node app.js @80', b: 'node app.js @80', db: 'node db.js @80' };
    await expect(found(running, { [opening]: ['a db:80', 'b db:80'] })).rejects.toThrow(
      'none was seen to dial another',
    );
  });

  test('members on ports of their own are those that dial each other', async () => {
    const running = { a: 'store a @7001,81', b: 'store b @7002,82', c: 'store c @7003,83' };
    const routes = ['a b:7002', 'a c:7003', 'b a:7001', 'c a:7001'];
    expect(await found(running, { [opening]: routes })).toBe(`${codec} a:7001 b:7002 c:7003`);
  });

  test('every port between members is a peer port, unless x-conan says otherwise', async () => {
    const dials = { [opening]: [...FROM_LEADER, 'b a:8080'] };
    expect(await found(STORES, dials)).toBe(CLUSTER.replaceAll('7000', '7000+8080'));
    expect(await found(STORES, dials, { 'client-port': 8080 })).toBe(CLUSTER);
    expect(await found(STORES, dials, { 'peer-port': 7000 })).toBe(CLUSTER);
  });

  test('of two clusters, one must be named', async () => {
    const running = { ...STORES, x: 'index @9000', y: 'index @9000' };
    const dials = { [opening]: [...FROM_LEADER, 'x y:9000'] };
    await expect(found(running, dials)).rejects.toThrow('the file has 2 clusters');
    expect(await found(running, dials, { members: ['x', 'y'] })).toBe(`${codec} x:9000 y:9000`);
  });
});

describe('what x-conan leaves out', () => {
  const members = Object.keys(STORES);

  test.for([
    { members },
    { members, 'peer-port': 7000 },
    { members, codec: 'etcd' },
    { members, system: 'command' },
    { system: 'command' },
    { codec: 'etcd', 'peer-port': 7000 },
  ])('is found: %j', async (settings) => {
    expect(await found(STORES, { [RAFT]: FROM_LEADER }, settings)).toBe('etcd a:7000 b:7000 c:7000');
  });

  test.for([
    [{ codec: 'nomad' }, 'nomad', true],
    [{ system: 'command' }, 'tcp', false],
  ])('needs no survey with members, a port and %j', async ([rest, codec, hasLogPoints]) => {
    const survey = vi.fn();
    const { target } = await detectCluster(
      deploymentOf(members, { members, 'peer-port': 7000, ...rest }),
      survey,
    );
    expect(survey).not.toHaveBeenCalled();
    expect([target.name, target.codec.name, target.logPoints.length > 0]).toEqual([
      'command',
      codec,
      hasLogPoints,
    ]);
  });
});
