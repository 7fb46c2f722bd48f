// An application's own tests, against a cluster that they disturb. They need etcd on PATH, and no Docker.
import { startCluster, type TestCluster } from 'conan-proxy';
import { afterAll, beforeAll, expect, test } from 'vitest';

let cluster: TestCluster;

beforeAll(async () => {
  cluster = await startCluster({ compose: [`${import.meta.dirname}/cluster.yml`], runtime: 'local' });
}, 120_000);

afterAll(async () => {
  // No member crashed, and no message broke one of Raft's rules.
  expect((await cluster.dispose()).findings).toEqual([]);
}, 120_000);

/** The application under test. It talks to one member, over etcd's JSON gateway. */
async function call(
  member: string,
  method: 'put' | 'range',
  request: object,
): Promise<{ kvs?: { value: string }[] }> {
  const url = `http://${await cluster.addressOf(member, 2379)}/v3/kv/${method}`;
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(request) });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as object;
}

const leader = async () => (await cluster.waitUntil((status) => status.leader !== undefined)).leader!;
const write = (member: string, value: string) => call(member, 'put', { key: btoa('k'), value: btoa(value) });
const read = async (member: string) =>
  atob((await call(member, 'range', { key: btoa('k') })).kvs?.[0]?.value ?? '');

test('a write reaches a follower whose appends are lost', { timeout: 120_000 }, async () => {
  const drops = await cluster.inject('drop all appends to follower-1');
  const [{ to: follower }] = await Promise.all([
    cluster.waitFor({ message: 'append', to: 'follower-1' }),
    write(await leader(), 'one'),
  ]);

  const [healed] = await cluster.heal(drops);
  expect(healed?.steps[0]?.fired).toBeGreaterThan(0);
  await expect.poll(() => read(follower), { timeout: 60_000 }).toBe('one');
});

test('a write outlives the leader that took it', { timeout: 120_000 }, async () => {
  const old = await leader();
  await write(old, 'two');

  const election = cluster.waitFor({ event: 'leader' });
  await cluster.inject(`isolate ${old}`);
  const { node: successor } = await election;
  expect(successor).not.toBe(old);
  await expect.poll(() => read(successor), { timeout: 60_000 }).toBe('two');
  await cluster.heal();
});

test('the cluster stays linearizable while its leader restarts', { timeout: 120_000 }, async () => {
  const { verdict, steps } = await cluster.round({
    faults: [
      { when: { at: 'after-leader-send', message: 'append' }, inject: [{ restart: { node: 'leader' } }] },
    ],
  });
  expect([verdict, steps[0]?.fired]).toEqual(['pass', 1]);
});
