/** A plug-in's own workload, operation and check, on real etcd and with no edit to the product. */
import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readCampaignPage } from '../../../report/page/campaign.ts';
import { readRoundPage } from '../../../report/page/round/round.ts';
import { cli, readRunFolder, round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, readJsonLines, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';

const EXAMPLE = join(ROOT, 'examples/etcd/counter.mjs');
const SENTENCE = 'Two clients were given the same count.';

/**
 * The example, on an etcd whose client never compares before it swaps. The members' clients start together, so
 * they all read the same count. The defect is in a CommonJS package, and the example in a file of its own.
 */
const CARELESS = {
  'plugin.mjs': `
    import { withoutCompare } from 'careless';
    import example from './lib/counter.mjs';
    export default (toolkit) => {
      const { etcd } = toolkit.systems;
      const { counter } = example(toolkit).workloads;
      const connect = (settings) => withoutCompare(etcd.connect(settings));
      return { target: { ...etcd, connect, workloads: { counter } } };
    };`,
  'lib/counter.mjs': readFileSync(EXAMPLE),
  'node_modules/careless/index.js': `
    const assert = require('assert');
    exports.withoutCompare = (client) => {
      assert(client.compareAndSwap);
      client.compareAndSwap = (key, _expected, next) => client.write(key, next).then(() => true);
      return client;
    };`,
};

function clusterWith(context, files) {
  const rest = { 'x-conan': { plugin: './plugin.mjs' } };
  return etcdCompose(needRuntime(context, 'local', 'etcd'), { files, rest });
}

test("the manual's workload passes beside kv, its operation is a step, and check needs the plug-in", async (context) => {
  const compose = clusterWith(context, { 'plugin.mjs': readFileSync(EXAMPLE) });
  const steps = `
  - { when: { after: 10ms }, inject: [increment: { node: leader, key: tickets, wait: true }] }
  - { when: { after: 10ms }, inject: [increment: { node: follower-1, key: tickets, wait: true }] }`;
  const { status, output, history, out } = await round(compose, 'local', steps, {
    args: ['--workload', 'kv+counter'],
  });
  expect(status, output).toBe(0);
  const counts = (key) =>
    history.filter((event) => event.type === 'ok' && event.key.endsWith(key)).map(({ value }) => value);
  expect(counts('step-tickets')).toEqual([1, 2]);
  expect(counts('counter/counter').length).toBeGreaterThan(0);

  for (const file of [out, join(out, 'history.jsonl')]) {
    expect(await cli(['check', file])).toMatchObject({
      status: 3,
      stdout: expect.stringMatching(/^unknown: no check judges .* with f "increment".* --plugin/),
    });
    expect((await cli(['check', file, '--plugin', EXAMPLE])).status).toBe(0);
  }
});

test('fuzz draws the workload, and the operation as a step', async (context) => {
  const compose = clusterWith(context, { 'plugin.mjs': readFileSync(EXAMPLE) });
  const out = join(folderWith(), 'out');
  const search = ['--workload', 'counter', '--only', 'increment', '--strategy', 'random', '--rounds', '2'];
  const cluster = ['--compose', compose, '--runtime', 'local', '--out', out];
  const { output } = await cli(['fuzz', ...cluster, ...search, '--seed', '1']);
  const rounds = readJsonLines(out, 'rounds.jsonl');
  expect(rounds, output).toMatchObject(Array(2).fill({ workload: 'counter', verdict: 'pass' }));
  expect(output).toMatch(/ [1-9]\d* of \d+ steps fired/);
  expect(JSON.stringify(rounds)).toContain('"increment"');
});

test('its check fails a round of fuzz, and the pages and a replay need none of its files', async (context) => {
  const compose = clusterWith(context, CARELESS);
  const out = join(folderWith(), 'out');
  const limits = ['--rounds', '1', '--shrink-budget', '0s', '--seed', '1'];
  const found = await cli(['fuzz', '--compose', compose, '--runtime', 'local', '--out', out, ...limits]);
  expect(found.status, found.output).toBe(1);
  expect(found.stdout).toMatch(/count\(s\) were given twice \[inconsistency\/repeated-count/);
  rmSync(dirname(compose), { recursive: true });

  expect((await cli(['report', out])).status).toBe(0);
  expect((await readCampaignPage(out, [])).findings).toMatchObject([{ sentence: SENTENCE }]);
  const failed = join(out, 'rounds', readdirSync(join(out, 'rounds')).sort()[0]);
  const page = JSON.stringify(await readRoundPage(failed));
  expect(page).toContain(SENTENCE);
  expect(page).toMatch(/answers a client's increment with the count \d+/);
  expect(page).toContain('Another client already has that count.');
  expect((await cli(['trace', failed])).status).toBe(0);
  expect((await cli(['check', failed])).status).toBe(3);
  expect((await cli(['check', failed, '--plugin', EXAMPLE])).status).toBe(1);

  const cwd = folderWith();
  const [name] = readdirSync(join(out, 'findings')).filter((each) => each.endsWith('.yml'));
  cpSync(join(out, 'findings', name), join(cwd, name));
  const replayed = await cli(['replay', name, '--runtime', 'local', '--out', 'again'], { cwd });
  expect(replayed.status, replayed.output).toBe(1);
  expect(readRunFolder(join(cwd, 'again')).result.findings).toMatchObject([{ check: 'repeated-count' }]);
});
