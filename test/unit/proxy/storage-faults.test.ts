// Steps at file operations, and the faults on stored data, on the real proxy between toy nodes.
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { formatSequenceFile, readSequence } from '../../../sequences/sequence-file.ts';
import { toyCluster } from '../../support/toy-cluster.ts';

/** Its runtime notes each primitive among the calls, and answers once `gate` resolves. */
async function toyWith(steps, { gate = Promise.resolve(), effect = {} } = {}) {
  const start = async ({ kind, node, seed, change }) => {
    toy.calls.push([kind, node, change, seed].filter((part) => part !== undefined).join(' '));
    await gate;
    return { touched: 1, ...effect };
  };
  const toy = await toyCluster(steps, {
    nemeses: [{ kinds: ['#cut-power', '#alter-data', '#relaunch', '#run-command'], start }],
  });
  await toy.start();
  const ends = () => toy.records().filter(({ phase }) => phase === 'end');
  const reach = (node, at, ...paths) => toy.proxy.injections.reachFile({ node, at, paths });
  return { ...toy, ends, reach };
}

const atOnce = (faults) => `- { when: { after: 0ms }, inject: [${faults}] }`;

describe('a file trigger', () => {
  const read = (text, nodes = ['n1']) =>
    readSequence(new YamlFile('faults.yml', text), { nodes, nativeTypes: [], events: [] });
  const withStep = (step) => read(`version: 1\nsteps:\n- ${step}`);

  test('is written back as it was read', () => {
    const sequence = withStep(
      '{ when: { at: After-File-Rename, path: "snap/*", as: it }, inject: [kill: { node: it }] }',
    );
    expect(sequence[0].when).toEqual({ kind: 'file', at: 'after-file-rename', path: 'snap/*', as: 'it' });
    expect(read(formatSequenceFile(sequence))).toEqual(sequence);
  });

  test.for([
    ['{ at: before-file-sync, message: append }', '', 'takes only "node", "path" and "as"'],
    ['{ at: before-file-sync, path: "" }', '', 'expected a path'],
    ['{ at: before-file-sync }', 'drop', 'drop cannot act at before-file-sync'],
  ])('%s with [%s] is refused', ([when, fault, problem]) => {
    expect(() => withStep(`{ when: ${when}, inject: [${fault}] }`)).toThrow(problem);
  });

  test('fires on its own node, point and path, and the operation waits until the power is cut', async () => {
    let open;
    const toy = await toyWith(
      '- { when: { at: before-file-sync, node: follower-1, path: "wal/*", as: it }, inject: [power-loss: { node: it }] }',
      { gate: new Promise((resolve) => (open = resolve)) },
    );
    await toy.reach('n1', 'before-file-sync', '/data/wal/1');
    await toy.reach('n2', 'after-file-sync', '/data/wal/1');
    await toy.reach('n2', 'before-file-sync', '/data/no-wal/1');
    expect(toy.proxy.fired).toEqual([0]);

    const goesOn = vi.fn();
    const reached = toy.reach('n2', 'before-file-sync', '/data/wal/1').then(goesOn);
    await setImmediate();
    expect([toy.calls, goesOn.mock.calls]).toEqual([['#cut-power n2'], []]);
    open();
    await reached;
    expect(toy.records()).toContainEqual(
      expect.objectContaining({ source: 'file', node: 'n2', point: 'before-file-sync /data/wal/1' }),
    );
  });

  test('is watched only while a step of the present episode may yet fire on it', async () => {
    const toy = await toyWith(`- { when: { at: before-file-write }, inject: [] }
- { when: { at: before-file-sync }, inject: [], heal: true }
- { when: { at: before-file-rename }, inject: [] }`);
    const watched = () => toy.watches.at(-1).map(({ at }) => at.split('-').at(-1));
    expect(watched()).toEqual(['write', 'sync']);
    await toy.reach('n1', 'before-file-write', '/db');
    expect(watched()).toEqual(['sync']);
    await toy.reach('n1', 'before-file-sync', '/db');
    expect(watched()).toEqual([]);
    await vi.waitFor(async () => {
      for (const node of ['n2', 'n3']) {
        await toy.send(node, 'n1', 'heartbeat-reply', `${node}-${toy.records().length}`);
      }
      expect(watched()).toEqual(['rename']);
    }, 10_000);
    // As at the end of a round, with the last step still armed.
    toy.proxy.injections.stop();
    await toy.reach('n1', 'before-file-rename', '/db');
    expect(watched()).toEqual([]);
  });

  test('with a delay holds the operation, which counts as touched', async () => {
    const toy = await toyWith('- { when: { at: before-file-write }, inject: [delay: 1h] }');
    const reached = toy.reach('n3', 'before-file-write', '/db');
    await setImmediate();
    expect(toy.ends()).toEqual([]);
    await toy.proxy.injections.heal();
    await reached;
    expect(toy.ends()).toMatchObject([{ fault: 'delay', node: 'n3', touched: 1 }]);
  });
});

test("a node's file activity is a state change once in each of its states", async () => {
  const toy = await toyWith(atOnce(''));
  const sync = () => toy.proxy.noteFileActivity({ node: 'n2', operation: 'sync', pattern: '*.wal' });
  sync();
  sync();
  toy.proxy.noteStateChange({ node: 'n2', point: 'restored', source: 'log' });
  sync();
  expect(toy.proxy.stateCounts).toEqual({ 'file-sync *.wal': 2, restored: 1 });
});

test('the power of all nodes is cut before any is awaited', async () => {
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const toy = await toyWith(atOnce('power-loss: { node: all, loses: some, seed: 7 }'), { gate });
  await vi.waitUntil(() => toy.calls.length > 0);
  expect(toy.calls).toEqual(['#cut-power n1 7', '#cut-power n2 7', '#cut-power n3 7']);
  open();
});

test.for([
  ['kill: { node: n2 }, power-loss: { node: n2 }', ['kill n2', '#cut-power n2']],
  ['wipe: { node: n2 }', ['kill n2', '#alter-data n2 wipe', 'revive n2']],
  ['kill: { node: n2 }, flip-bit: { node: n2 }', ['kill n2', 'kill n2', '#alter-data n2 flip-bit 0']],
  ['graceful-restart: { node: n2, image: new }', ['shut-down n2', '#relaunch n2', 'revive n2']],
])('[%s] asks the runtime for %j', async ([faults, calls]) => {
  const toy = await toyWith(atOnce(faults));
  await vi.waitUntil(() => toy.ends().length > 0);
  expect(toy.calls).toEqual(calls);
});

test.for([
  ['restart: { node: n2, image: absent }', { touched: 0 }],
  ['exec: { node: n2, command: "false" }', { exitCode: 1 }],
])('[%s] has touched nothing if it fails', async ([fault, effect]) => {
  const toy = await toyWith(atOnce(fault), { effect });
  await vi.waitUntil(() => toy.ends().length > 0);
  expect(toy.ends()).toMatchObject([{ touched: 0 }]);
});

test('with wait, the step after a command is armed once that has ended', async () => {
  let open;
  const toy = await toyWith(`${atOnce('exec: { node: n1, command: x, wait: true }')}\n${atOnce('')}`, {
    gate: new Promise((resolve) => (open = resolve)),
  });
  await vi.waitUntil(() => toy.calls.length > 0);
  expect(toy.proxy.injections.first.cursor.armed).toBeUndefined();
  open();
  await vi.waitUntil(() => toy.proxy.fired[1] === 1);
});
