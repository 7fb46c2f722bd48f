/** Files with more servers than one cluster has, and what is taken for the cluster in each. */
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { detectCluster } from '../../../deployment/detection/detect.ts';
import { InputError } from '../../../model/errors.ts';
import { loadDeployment } from '../../support/deployment.ts';
import { folderWith } from '../../support/files.ts';

/** The members, or the refusal. */
async function detect(services: object, members?: string[], rest = {}) {
  const text = stringify({ ...(members && { 'x-conan': { members } }), services, ...rest });
  const project = loadDeployment([join(folderWith({ 'compose.yml': text }), 'compose.yml')], {});
  return detectCluster(project).then(
    (cluster) => `${cluster.target.name}: ${cluster.members.map(({ name }) => name).join(' ')}`,
    (error) => {
      expect(error).toBeInstanceOf(InputError);
      return error.message;
    },
  );
}

const etcd = (name: string, flags = '') => ({
  command: `etcd --initial-advertise-peer-urls http://${name}:2380 ${flags}`,
});
const consul = (flags = '') => ({ image: 'consul', command: `agent -server ${flags}` });
const rqlite = (flags = '') => ({ image: 'rqlite/rqlite', command: `-fk ${flags}` });
const each = (names: string, service: (name: string, all: string[]) => object) =>
  Object.fromEntries(names.split(' ').map((name, _, all) => [name, service(name, all)]));

/** A server of a cluster with these members, in each of the ways in which one finds the others. */
const FORMS = [
  [
    'etcd',
    'a list',
    (name, all) => etcd(name, `--initial-cluster ${all.map((n) => `${n}=http://${n}:2380`)}`),
  ],
  ['etcd', 'discovery', (name, [first]) => etcd(name, `--discovery http://registry:2379/${first}`)],
  ['consul', 'flags', (_, all) => consul(all.map((n) => `-retry-join ${n}`).join(' '))],
  ['consul', 'the first', (name, [first]) => consul(name === first ? '-bootstrap' : `-join=${first}`)],
  [
    'consul',
    'a list',
    (_, all) => ({ ...consul(), environment: { CONSUL_LOCAL_CONFIG: JSON.stringify({ retry_join: all }) } }),
  ],
  ['consul', 'an agent', (_, [first]) => consul(`-datacenter ${first} -retry-join agent`)],
  ['rqlite', 'a list', (_, all) => rqlite(`-join ${all.map((n) => `${n}:4002`)}`)],
  ['rqlite', 'the first', (name, [first]) => rqlite(name === first ? '' : `-join http://${first}:4001`)],
  ['rqlite', 'discovery', (_, [first]) => rqlite(`-disco-mode etcd-kv -disco-key ${first}`)],
] as const;

const LONE = { etcd: etcd('lone'), consul: consul('-bootstrap-expect 1'), rqlite: rqlite() };

describe.for(FORMS)('%s, joined by %s', ([system, , server]) => {
  const one = each('a b c', server);
  const two = { ...one, ...each('x y', server) };

  test('a lone server beside the cluster is no member', async () => {
    expect(await detect({ lone: LONE[system], ...one })).toBe(`${system}: a b c`);
  });

  test('two clusters are listed, and either can be named', async () => {
    expect(await detect(two)).toContain(`2 clusters: ${system} on a, b, c; ${system} on x, y.`);
    expect(await detect(two, ['x', 'y'])).toBe(`${system}: x y`);
  });

  test('a member that is left out is refused', async () => {
    expect(await detect(two, ['a', 'b'])).toMatch(/:\d+: the cluster also has c,[^]*members: \[a, b, c\]/);
    expect(await detect(two, ['b', 'c'])).toContain('the cluster also has a,');
  });
});

const [[, , listed], , [, , joining]] = FORMS;

test('clusters of two systems are listed, and naming the members picks the system', async () => {
  const services = { ...each('a b c', listed), ...each('x y', joining) };
  expect(await detect(services)).toContain('2 clusters: etcd on a, b, c; consul on x, y.');
  expect(await detect(services, ['x', 'y'])).toBe('consul: x y');
  expect(await detect(services, undefined, { 'x-conan': { system: 'consul' } })).toBe('consul: x y');
});

test('two clusters cannot be named as one, nor lone servers be taken for one', async () => {
  const services = { ...each('a b', listed), ...each('x y', listed) };
  expect(await detect(services, ['a', 'b', 'x', 'y'])).toContain('a run tests one: a, b; x, y');
  expect(await detect({ ...each('a', listed), ...each('x', listed) })).toContain(
    'each of a, x is a cluster of its own',
  );
});

test('a member that is left out is refused even if its own settings are hidden', async () => {
  expect(await detect({ ...each('a b c', listed), c: { image: 'x' } }, ['a', 'b'])).toContain('also has c,');
});

test('a name means the server on the same network', async () => {
  const on = (network) => () => ({
    ...consul('-retry-join consul'),
    networks: { [network]: { aliases: ['consul'] } },
  });
  const services = { ...each('a b', on('east')), ...each('x y', on('west')) };
  expect(await detect(services, ['a', 'b'], { networks: { east: {}, west: {} } })).toBe('consul: a b');
});

test('servers that do not show whom they join belong to the one cluster that there is', async () => {
  const added = (name) => ({ command: ['sh', '-c', `. /join.sh; exec ${etcd(name).command}`] });
  expect(await detect({ ...each('a b', listed), c: added('c') })).toBe('etcd: a b c');
  expect(await detect({ ...each('a', listed), ...each('b c', added) })).toBe('etcd: a b c');
  expect(await detect({ ...each('a b', joining), c: consul() })).toBe('consul: a b c');
  expect(await detect({ a: consul('-bootstrap'), b: consul(), c: consul() })).toBe('consul: a b c');
});

test('founders with a list that a shell fills in do not join the lone server', async () => {
  const founder = (name) => etcd(name, `--initial-cluster $$LIST_${name}`);
  expect(await detect({ ...each('lone', listed), ...each('a b', founder) })).toBe('etcd: a b');
});
