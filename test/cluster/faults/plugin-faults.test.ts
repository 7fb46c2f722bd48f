// Faults that a plug-in adds, on real etcd and through the built command.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { startBrowser } from '../../support/browser.ts';
import { cli, round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { effectsIn } from '../../support/loads.ts';
import { needRuntime } from '../../support/needs.ts';

const FLOOD = readFileSync(join(ROOT, 'examples/etcd/flood.mjs'), 'utf8');

function clusterWith(context, plugin: string, settings = {}) {
  return etcdCompose(needRuntime(context, 'local', 'etcd'), {
    rest: { 'x-conan': { plugin: './plugin.mjs', ...settings } },
    files: { 'plugin.mjs': plugin },
  });
}

/** A plug-in with the one fault `mine`. */
const pluginWith = (fields: string) =>
  `export default ({ settings: { onNode, integer } }) => ({ faults: { mine: { settings: onNode({}), ${fields} } } });`;

const MINE_ON_N1 = '- { when: { after: 100ms }, inject: [mine: { node: n1 }] }';

test('the example works in a file, and its run is read without the plug-in', async (context) => {
  const compose = clusterWith(context, FLOOD);
  const { status, output, out, trace } = await round(
    compose,
    'local',
    `- { when: { at: before-leader-send }, inject: [flood: { node: follower-1, as: hit, connections: 20, for: 300ms }] }
- { when: { after: 500ms }, inject: [flood: { node: hit, connections: 5 }] }`,
  );
  expect(status, output).toBe(0);
  // The second has no time, so healing stops it.
  const [first, second] = effectsIn(trace);
  expect([first, second]).toMatchObject([
    { fault: 'flood', touched: 20, unit: 'connection', node: expect.stringMatching(/^n\d$/) },
    { fault: 'flood', touched: 5, node: first.node },
  ]);
  const ending = `step 0: flood on ${first.node} ends (connections: 20)`;

  writeFileSync(join(dirname(compose), 'plugin.mjs'), 'throw new Error("the plug-in was run");');
  expect(await cli(['trace', out, '--fault', 'flood'])).toMatchObject({
    stdout: expect.stringContaining(ending),
    stderr: '',
  });
  expect((await cli(['check', out])).status).toBe(0);
  expect((await cli(['report', out])).status).toBe(0);
  const { page, open, complaints } = await startBrowser(context);
  await open(join(out, 'report.html'));
  const text = await page.locator('body').textContent();
  expect(text).toContain(`${first.node} is flooded with connections.`);
  expect(text).toContain(`The flood at ${first.node} ends.`);
  expect(complaints).toEqual([]);
});

test('fuzz draws it, shrinks its settings, and saves a finding that replays', async (context) => {
  // Each request makes etcd log a line that this cluster counts as a finding, so one is enough.
  const plugin = pluginWith(`
    settings: onNode({ requests: integer(1, 4) }),
    model: 'protocol',
    draw: ({ node, random }) => ({ node: node(), requests: random.integer(2, 4) }),
    shrink: (fault) => [0, 1].map((requests) => ({ ...fault, requests })),
    async start({ node, requests }, cluster) {
      const { host, port } = cluster.addressOf(node);
      for (let sent = 0; sent < requests; sent++) {
        await fetch('http://' + host + ':' + port + '/v3/maintenance/defragment', { method: 'POST', body: '{}' });
      }
      return { touched: requests, unit: 'request' };
    },`);
  const compose = clusterWith(context, plugin, { output: { findings: ['starting (to )?defragment'] } });
  const out = join(folderWith(), 'out');
  const search = ['--only', 'mine', '--workload', 'kv', '--seed', '1', '--stop-on-finding', '--rounds', '5'];
  const fuzzed = await cli(['fuzz', '--compose', compose, '--runtime', 'local', '--out', out, ...search]);
  expect(fuzzed.status, fuzzed.output).toBe(1);

  const [{ file }] = JSON.parse(readFileSync(join(out, 'result.json'), 'utf8')).findings;
  const { steps, seen } = parse(readFileSync(file, 'utf8'));
  expect(steps.flatMap(({ inject }) => inject)).toEqual([
    { mine: { node: expect.any(String), requests: 1 } },
  ]);
  expect(seen[0]).toMatchObject({ oracle: 'unexpected-output', model: 'protocol' });
  const replayed = await cli(['replay', file, '--out', join(out, 'again')]);
  expect([replayed.status, replayed.stdout]).toEqual([1, expect.stringMatching(/reproduced in 1 of/)]);
});

test('a nemesis can run a command in a member', async (context) => {
  const plugin = pluginWith(`
    async start({ node }, { exec }) {
      return { touched: await exec(node, ['sh', '-c', 'test -d /etcd-data/member/wal && exit 7']) };
    }`);
  const { status, output, trace } = await round(clusterWith(context, plugin), 'local', MINE_ON_N1);
  expect(status, output).toBe(0);
  expect(effectsIn(trace)).toMatchObject([{ fault: 'mine', node: 'n1', touched: 7 }]);
});

test.for([
  ['throws in start', 'start() { throw new Error("boom"); }', "the plug-in's fault mine, in start: boom"],
  [
    'throws while it is healed',
    'start: () => ({ stop() { throw new Error("boom"); } })',
    "the plug-in's fault mine, in stop: boom",
  ],
  ['touches nothing', 'start: () => ({ touched: 0 })', 'step 0: mine on n1 touched nothing'],
])('a nemesis that %s makes the round unknown', async ([, fields, reason], context) => {
  const { status, result } = await round(clusterWith(context, pluginWith(fields)), 'local', MINE_ON_N1);
  expect([status, result.verdict, result.reason]).toEqual([3, 'unknown', expect.stringContaining(reason)]);
});

test('a round whose nemesis throws has no finding, whatever the cluster did', async (context) => {
  const plugin = pluginWith(`
    async start({ node }, { addressOf }) {
      const { host, port } = addressOf(node);
      await fetch('http://' + host + ':' + port + '/v3/maintenance/defragment', { method: 'POST', body: '{}' });
      throw new Error('half done');
    }`);
  const compose = clusterWith(context, plugin, { output: { findings: ['starting (to )?defragment'] } });
  const { result, log } = await round(compose, 'local', MINE_ON_N1);
  expect(log('n1')).toMatch(/starting (to )?defragment/);
  expect(result).toMatchObject({ verdict: 'unknown', findings: [] });
});
