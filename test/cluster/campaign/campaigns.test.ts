// Campaigns that are killed and resumed, run side by side, or run by workers.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Queue, QueueEvents } from 'bullmq';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test, vi } from 'vitest';
import { cli, startCli } from '../../support/cli.ts';
import { folderWith, readJsonLines } from '../../support/files.ts';
import { needPrograms, needRuntime } from '../../support/needs.ts';
import { toyRaftFiles } from '../../support/toy-raft.ts';

const CLUSTER = ['--compose', 'cluster.yml', '--runtime', 'local'];
const QUICK = ['--only', 'drop', '--strategy', 'conan', '--seed', '1', '--shrink-budget', '0s'];

/** With this defect every round fails, so that every round has a folder and is a hit. */
function toyFolder(context) {
  needRuntime(context, 'local', 'toy-raft');
  return folderWith(toyRaftFiles('-stamps-on-send'));
}

const resultOf = (out) => JSON.parse(readFileSync(join(out, 'result.json'), 'utf8'));
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

function expectWhole(out, count) {
  const rounds = readJsonLines(out, 'rounds.jsonl');
  expect(rounds.map(({ round, verdict }) => [round, verdict])).toEqual(
    upTo(count).map((round) => [round, 'fail']),
  );
  expect(new Set(rounds.map(({ seed }) => seed)).size).toBe(count);
  expect(resultOf(out)).toMatchObject({ rounds: { fail: count }, findings: [{ hits: count, round: 1 }] });
  expect(readdirSync(join(out, 'rounds')).map(Number)).toEqual(upTo(count));
  expect(readJsonLines(out, 'rounds/0002/trace.jsonl').length).toBeGreaterThan(10);
  return rounds;
}

async function startRedis(context) {
  needPrograms(context, 'redis-server');
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const redis = spawn('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', ''], {
    cwd: folderWith(),
  });
  onTestFinished(() => void redis.kill());
  let output = '';
  redis.stdout.on('data', (bytes) => (output += bytes));
  await vi.waitUntil(() => output.includes('Ready to accept'), 30_000);
  return { url: `redis://127.0.0.1:${port}`, connection: { host: '127.0.0.1', port } };
}

test('a campaign on three clusters survives kill -9, and goes on from its seed bank', async (context) => {
  const cwd = toyFolder(context);
  const out = join(cwd, 'out');
  const first = startCli(['fuzz', ...CLUSTER, ...QUICK, '--rounds', '14', '--jobs', '3', '--out', out], {
    cwd,
  });
  await first.printed(/round 1: /);
  expect((await cli(['fuzz', '--resume', out])).stderr).toContain('is still running');
  await first.printed(/round 6: /);
  first.child.kill('SIGKILL');
  await first.ended;
  const before = readFileSync(join(out, 'rounds.jsonl'), 'utf8');
  appendFileSync(join(out, 'rounds.jsonl'), '{"round":99,"verd');

  const { status, output } = await cli(['fuzz', '--resume', out, '--jobs', '2']);
  expect(status, output).toBe(1);
  expect(readFileSync(join(out, 'rounds.jsonl'), 'utf8').startsWith(before)).toBe(true);
  expect(expectWhole(out, 14).at(-1).parent).toBeLessThan(14);
  expect((await cli(['fuzz', '--resume', '--out', out])).stderr).toContain('has used up its limit');
  expect((await cli(['down', '--out', out])).status).toBe(0);
});

test('of two workers one is killed in mid-round, and no round is lost or counted twice', async (context) => {
  const cwd = toyFolder(context);
  const { url, connection } = await startRedis(context);
  const [doomed, survivor] = ['doomed', 'survivor'].map((out) =>
    startCli(['worker', ...CLUSTER, '--queue', url, '--out', out], { cwd }),
  );
  const [, name] = await survivor.printed(/taking rounds from (\S+)/);
  await doomed.printed(/taking rounds/);
  const campaign = startCli(['fuzz', ...CLUSTER, ...QUICK, '--rounds', '6', '--queue', url, '--out', 'out'], {
    cwd,
  });
  await doomed.printed(/round 1: started/);
  doomed.child.kill('SIGKILL');
  const { status, output } = await campaign.ended;
  expect(status, output).toBe(1);
  expectWhole(join(cwd, 'out'), 6);
  await survivor.printed(/6 done/);
  // Nothing of the rounds' folders stays in Redis, where the events never expire.
  const redis = new Redis(connection);
  onTestFinished(() => redis.disconnect());
  const kept = await Promise.all((await redis.keys('*')).map((key) => redis.dumpBuffer(key)));
  expect(Buffer.concat(kept.filter(Boolean)).length).toBeLessThan(4096);

  const queue = new Queue(name, { connection });
  const events = new QueueEvents(name, { connection, lastEventId: '0' });
  const refusalOf = async (data) => (await queue.add('round', data)).waitUntilFinished(events).catch(String);
  const job = { steps: [], workload: 'kv', seed: 1 };
  expect(await refusalOf({ ...job, compose: 'other.yml' })).toContain('unknown key "compose"');
  expect(await refusalOf({ ...job, workload: 'touch made' })).toContain('unknown toy-raft workload');
  // An answer that no campaign takes expires.
  await (await queue.add('round', job)).waitUntilFinished(events);
  const [unclaimed] = await redis.keys('*:answer:*');
  expect(await redis.ttl(unclaimed)).toBeGreaterThan(0);
  await Promise.all([queue.close(), events.close()]);
  survivor.child.kill('SIGINT');
  expect(await survivor.ended).toMatchObject({ status: 0, stderr: expect.not.stringContaining('8 done') });
  expect(existsSync(join(cwd, 'made'))).toBe(false);
  await cli(['down', '--out', 'doomed'], { cwd });
});

test.for([
  [['--resume', 'nowhere'], 2, 'has no campaign.json'],
  [['--resume'], 2, "name the campaign's folder"],
  [['--queue', 'host:6379'], 2, 'expected an address such as redis://'],
  [['--queue', 'redis://127.0.0.1', '--jobs', '2'], 2, 'give it to the workers'],
  [['--jobs', '1000'], 2, 'from 1 to 64'],
  [['--workload', 'kv+none'], 2, 'none cannot run beside another'],
])('fuzz %j is refused', async ([flags, code, cause], context) => {
  const { status, stderr } = await cli(['fuzz', ...CLUSTER, ...flags], { cwd: toyFolder(context) });
  expect([status, stderr]).toEqual([code, expect.stringContaining(cause)]);
});
