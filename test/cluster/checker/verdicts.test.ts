// What makes a verdict believable: a finding is shrunk and rated, and a missed deadline needs an alibi for the machine.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { parse, stringify } from 'yaml';
import { cli, readRunFolder, round, startCli } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, parseJsonLines, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

test('twenty steps that hold the term overflow shrink to one, which replays', async (context) => {
  needRuntime(context, 'local', 'etcd');
  const [file, out] = [join(ROOT, 'examples/etcd/twenty-steps.yml'), join(folderWith(), 'out')];
  const { status, stdout } = await cli(['shrink', file, '--runtime', 'local', '--json', '--out', out]);
  const result = parseJsonLines(stdout).at(-1);
  expect(result).toMatchObject({ kind: 'shrink', stepsBefore: 20, stepsAfter: 1, isMinimal: true });
  expect(result.replayed.reproduced).toBeGreaterThanOrEqual(9);
  expect(parse(readFileSync(result.file, 'utf8'))).toMatchObject({
    seen: [{ check: 'panic', model: 'forged' }],
    replayed: result.replayed,
    steps: [{ inject: [{ term: { set: '18446744073709551615' } }] }],
  });
  expect([status, readRunFolder(join(out, 'rounds/shrunk')).result.verdict]).toEqual([1, 'fail']);
});

/** Members whose check program never gets an answer. The plug-in only shortens the deadline. */
function unanswering(context) {
  const image = needRuntime(context, 'local', 'etcd', 'etcdctl');
  const commands = {
    service: 'tester',
    ready: 'ETCDCTL_API=3 etcdctl --endpoints n1:2379 put k v',
    workload: 'true',
    check: 'echo no answer; exit 2',
  };
  const plugin = `export default ({ codecs }) => ({ target: { name: 'quick', codec: codecs.etcd, fixedTimerMs: 0 } });`;
  const settings = { plugin: './plugin.mjs', members: ['n1', 'n2', 'n3'], 'peer-port': 2380 };
  return etcdCompose(image, {
    files: { 'plugin.mjs': plugin },
    rest: {
      'x-conan': { ...settings, 'election-timeout': '500ms', commands },
      services: { tester: { image, command: 'sleep 600' } },
    },
  });
}

/** The descendant of a command that runs the proxy. */
function agentOf(pid) {
  try {
    const words = readFileSync(`/proc/${pid}/cmdline`, 'utf8').split('\0');
    if (words[0] === process.execPath && words[1].endsWith('bundle.mjs')) return Number(pid);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').split(' ');
    return children.filter(Boolean).map(agentOf).find(Boolean);
  } catch {
    // The check program's processes come and go.
    return undefined;
  }
}

const parentOf = (pid) => Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);

const A_FAULT = stringify([{ when: { at: 'before-leader-send', message: 'heartbeat' }, inject: ['drop'] }]);

test('a deadline that a fault-free control misses too is no finding', async (context) => {
  const { status, result, out } = await round(unanswering(context), 'local', A_FAULT);
  expect(result.reason).toMatch(/no answer, but a control round with no faults did not pass either/);
  expect([status, result.verdict, result.findings]).toEqual([3, 'unknown', []]);
  expect(readRunFolder(join(out, 'control')).result.steps).toEqual([]);
});

test('a deadline that is missed while the proxy cannot run is no finding', async (context) => {
  const out = join(folderWith(), 'out');
  const run = startCli(['run', '--compose', unanswering(context), '--runtime', 'local', '--out', out]);
  await vi.waitUntil(() => existsSync(join(out, 'logs/commands/check.log')), { timeout: 60_000 });
  const agent = agentOf(run.child.pid);
  process.kill(agent, 'SIGSTOP');
  await sleep(700);
  // Its parent stops with it.
  process.kill(agent, 'SIGCONT');
  process.kill(parentOf(agent), 'SIGCONT');
  const { status, stdout } = await run.ended;
  expect(stdout).toMatch(/^unknown: .*no answer, but the machine starved the proxy/m);
  expect(status).toBe(3);
});
