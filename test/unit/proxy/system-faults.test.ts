// Node and link faults on the real proxy between toy nodes, and how files spell them. No fault here ends by itself in time to matter.
import { once } from 'node:events';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { routesOf } from '../../../model/routes.ts';
import { formatRate, parseRate } from '../../../model/parsing/rate.ts';
import { formatSequenceFile, readSequence } from '../../../sequences/sequence-file.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { Network } from '../../../proxy/delivery/network.ts';
import { Processes } from '../../../proxy/nemesis/processes.ts';
import { FaultLifetime } from '../../../proxy/nemesis/fault-lifetime.ts';
import { Throttle } from '../../../proxy/delivery/throttle.ts';
import { toyCluster } from '../../support/toy-cluster.ts';

const NODES = ['n1', 'n2', 'n3'];

/** A toy cluster with a leader, once these faults have begun. `later` is injected at the first election. */
async function toyWith(faults, later = '') {
  const toy = await toyCluster(`
- { when: { after: 0ms }, inject: [${faults}] }
- { when: { event: election }, inject: [${later}] }`);
  await toy.start();
  await vi.waitUntil(() => toy.proxy.fired[0] === 1);
  const ends = () => toy.records().filter(({ phase }) => phase === 'end');
  return { ...toy, ends, elect: () => toy.send('n3', 'n2', 'vote', 'vote', 3) };
}

function useFakeTimers(...toFake) {
  vi.useFakeTimers({ toFake });
  onTestFinished(() => void vi.useRealTimers());
}

describe('files', () => {
  const vocabulary = { nodes: NODES, nativeTypes: [], events: [] };
  const read = (text) => readSequence(new YamlFile('faults.yml', text), vocabulary);
  const withFault = (fault) => read(`version: 1\nsteps:\n- { when: { after: 1s }, inject: [${fault}] }`);

  test.for([
    ['kill: { node: N1, as: old }', { kind: 'kill', node: 'n1', as: 'old' }],
    ['pause: { node: leader, for: 2s }', { kind: 'pause', node: 'leader', forMs: 2000 }],
    ['reconnect', { kind: 'reconnect' }],
    ['reconnect: { node: n2 }', { kind: 'reconnect', node: 'n2' }],
    [
      'partition: { node: n1, peers: N2, direction: OUT }',
      { kind: 'partition', node: 'n1', peers: ['n2'], direction: 'out' },
    ],
    [
      'partition: { groups: [N1, [n2, leader]], for: 0 }',
      { kind: 'partition', groups: [['n1'], ['n2', 'leader']], forMs: 0 },
    ],
    ['bandwidth: { node: n1, rate: 1.5 KiB/s }', { kind: 'bandwidth', node: 'n1', bytesPerSecond: 1536 }],
    ['bandwidth: { node: n1, rate: 8Mbit }', { kind: 'bandwidth', node: 'n1', bytesPerSecond: 1e6 }],
    ['kill: { node: ALL }', { kind: 'kill', node: 'all' }],
    ['partition: { node: n1, dialled: in }', { kind: 'partition', node: 'n1', dialled: 'in' }],
    [
      'power-loss: { node: all, loses: some, for: 1s }',
      { kind: 'power-loss', node: 'all', loses: 'some', forMs: 1000 },
    ],
    [
      'cut-tail: { node: n1, path: "*.wal", bytes: 9 }',
      { kind: 'cut-tail', node: 'n1', path: '*.wal', bytes: 9, seed: 0 },
    ],
    [
      'exec: { node: n1, command: "a | b" }',
      { kind: 'exec', node: 'n1', command: ['sh', '-c', 'a | b'], forMs: 60_000 },
    ],
    [`restart: { node: n1, command: "a 'b c'" }`, { kind: 'restart', node: 'n1', command: ['a', 'b c'] }],
  ])('%s is read, and written back', ([fault, expected]) => {
    const sequence = withFault(fault);
    expect(sequence[0].inject).toEqual([expected]);
    expect(read(formatSequenceFile(sequence))).toEqual(sequence);
  });

  test.for([
    ['partition: { for: 1s }', 'expected either "node"'],
    ['partition: { groups: [n1, n2], direction: in }', 'expected either "node"'],
    ['partition: { groups: [[n1, n2]] }', 'at least two groups'],
    ['partition: { groups: [n1, [n2, n4]] }', 'unknown node "n4"'],
    ['partition: { node: n1, peers: [] }', 'at least one node'],
    ['bandwidth: { node: n1, rate: 1000 }', 'expected a rate with a unit'],
    ['bandwidth: { node: n1, rate: 1Mb/s }', 'expected a rate with a unit'],
    ['bandwidth: { node: n1, rate: 0kB/s }', 'expected a rate with a unit'],
    ['resume: { node: n1, for: 1s }', 'unknown key "for"'],
    ['kill: { node: all, as: dead }', '"as" keeps one node'],
    ['partition: { node: n1, peers: all }', 'unknown node "all"'],
    [`restart: { node: n1, command: "a 'b" }`, 'quoted string'],
    ['restart: { node: n1, image: ../containers }', 'expected the name of an image'],
    ['exec: { node: n1, command: [] }', 'command'],
  ])('%s is refused', ([fault, problem]) => {
    expect(() => withFault(fault)).toThrow(problem);
  });

  test('any rate survives being written', () => {
    const survives = (rate) => parseRate(formatRate(rate)) === rate;
    fc.assert(fc.property(fc.integer({ min: 1 }), survives), { seed: 1, examples: [[64_000]] });
  });
});

test.for([
  [{ node: 'a' }, 'ab ac ba ca'],
  [{ node: 'a', direction: 'in' }, 'ba ca'],
  [{ node: 'a', direction: 'out', peers: ['a', 'c'] }, 'ac'],
  [{ groups: [['a', 'b'], ['c']] }, 'ac bc ca cb'],
  [{ groups: [['a'], ['c']] }, 'ac ca'],
  [
    {
      groups: [
        ['a', 'b'],
        ['b', 'c'],
      ],
    },
    'ac ca',
  ],
])('%j selects the routes %s', ([selection, routes]) => {
  expect(
    routesOf(selection, ['a', 'b', 'c'])
      .map(({ from, to }) => from + to)
      .join(' '),
  ).toBe(routes);
});

describe('a partition', () => {
  test('holds the message that fired it, those behind it and the close, and hands them on in order', async () => {
    const toy = await toyCluster(
      '- { when: { at: before-follower-receive }, inject: [partition: { node: n2 }] }',
    );
    await toy.start();
    await toy.send('n1', 'n2', 'append', 'a');
    await toy.send('n1', 'n2', 'append', 'b');
    toy.sockets.get('n1n2').end();
    await toy.send('n1', 'n3', 'append', 'c');
    await toy.arrival('n3', 'c');
    expect([toy.received.n2, toy.proxy.progress]).toEqual([[], 'done']);
    await toy.proxy.injections.heal();
    await toy.arrival('n2', 'closed');
    expect(toy.received.n2).toEqual(['a', 'b', 'closed']);
    expect(toy.records().find(({ phase }) => phase === 'end')).toMatchObject({ touched: 2, unit: 'frame' });
  });

  test('by who dials spares the connections that the node dials itself', async () => {
    const toy = await toyWith('partition: { node: n2, dialled: in }');
    await toy.send('n1', 'n2', 'append', 'a');
    await toy.send('n2', 'n1', 'append-reply', 'b');
    await toy.arrival('n1', 'b');
    expect(toy.received.n2).toEqual([]);
    await toy.proxy.injections.heal();
    await toy.arrival('n2', 'a');
  });

  test('that is one-way spares the other way, and overlapping ones each keep their routes cut', async () => {
    const toy = await toyCluster(`
- { when: { at: after-leader-receive }, inject: [partition: { node: n1, direction: out }, partition: { node: n2, peers: n1, direction: in }] }
- { when: { event: election }, inject: [reconnect: { node: n2 }, partition: { groups: [n1, n3] }] }`);
    await toy.start();
    await toy.send('n2', 'n1', 'append-reply', 'fires');
    await toy.send('n1', 'n2', 'append', 'held');
    await toy.send('n2', 'n1', 'append-reply', 'passes');
    await toy.arrival('n1', 'passes');
    expect(toy.received.n2).toEqual([]);
    // Only the second partition names n2.
    await toy.send('n3', 'n2', 'vote', 'vote', 3);
    await vi.waitUntil(() =>
      toy.records().some(({ fault, touched }) => fault === 'reconnect' && touched === 1),
    );
    expect(toy.recordOf('held').deliveredMs).toBeUndefined();
    await toy.proxy.injections.heal();
    await toy.arrival('n2', 'held');
  });

  test('leaves a new connection unanswered, and resets it at the end', async () => {
    const toy = await toyWith('partition: { node: n1, direction: in }', 'reconnect');
    const accepted = vi.fn();
    toy.links
      .find(({ dialer, listener }) => dialer === 'n1' && listener === 'n3')
      .server.on('connection', accepted);
    const socket = toy.dial('n1', 'n3');
    const failed = once(socket, 'error');
    await once(socket, 'connect');
    await toy.send('n2', 'n3', 'other', 'meanwhile');
    await toy.elect();
    expect((await failed)[0].code).toBe('ECONNRESET');
    await vi.waitUntil(() => toy.ends().length === 2);
    expect([toy.ends()[0].connections, accepted.mock.calls]).toEqual([1, []]);
  });

  test('that lasts gives a connection up, so that the trace goes on', async () => {
    const toy = await toyWith('partition: { node: n1 }');
    useFakeTimers('setTimeout', 'clearTimeout');
    await toy.send('n1', 'n2', 'append', 'lost');
    expect(toy.proxy.tracer.takeComplete()).not.toContain(toy.recordOf('lost'));
    await vi.advanceTimersByTimeAsync(10_000);
    expect(toy.proxy.tracer.takeComplete()).toContain(toy.recordOf('lost'));
    await toy.proxy.injections.heal();
    await toy.arrival('n2', 'closed');
    expect(toy.received.n2).toEqual(['closed']);
  });
});

test('lost packets leave a back-off as long as the outage, to which overlapping ones add', () => {
  useFakeTimers('performance');
  const network = new Network();
  network.beginOutage()(0);
  expect(network.backOffMs).toBe(0);
  const endFirst = network.beginOutage();
  vi.advanceTimersByTime(20_000);
  const endSecond = network.beginOutage();
  endFirst(1);
  vi.advanceTimersByTime(10_000);
  endSecond(1);
  vi.advanceTimersByTime(5000);
  expect(network.backOffMs).toBe(26_000);
});

test('a bandwidth limit is shared by its routes, spares others, and lets all go when it is lifted', async () => {
  useFakeTimers('setTimeout', 'clearTimeout', 'performance');
  const routes = routesOf({ node: 'n1', direction: 'out' }, NODES);
  const throttle = new Throttle(routes, 1000);
  const passedAtMs = [];
  const began = performance.now();
  for (const route of [...routes, ...routes]) {
    void throttle.pass(route, 500).then(() => passedAtMs.push(performance.now() - began));
  }
  expect(throttle.pass({ from: 'n2', to: 'n1' }, 500)).toBeUndefined();
  await vi.advanceTimersByTimeAsync(1200);
  throttle.lift();
  await vi.advanceTimersByTimeAsync(0);
  expect([passedAtMs, throttle.delayedBytes]).toEqual([[500, 1000, 1200, 1200], 2000]);
});

describe('faults on a node', () => {
  test.for([
    ['pause, kill', 'pause kill revive'],
    ['pause, restart', 'pause kill revive'],
    ['pause, graceful-restart', 'pause resume shut-down revive'],
    ['pause, pause, start', 'pause resume'],
    ['kill, restart, graceful-restart, pause, resume, kill', 'kill revive'],
    ['kill, start, kill', 'kill revive kill revive'],
    ['restart, restart, pause', 'kill revive pause resume'],
  ])('%s asks the runtime for: %s', async ([faults, operations]) => {
    const toy = await toyWith(faults.replace(/[\w-]+/g, '$&: { node: n1 }'));
    await vi.waitUntil(() => toy.proxy.progress === 'waiting');
    await toy.proxy.injections.heal();
    expect(toy.calls.join(' ').replaceAll(' n1', '')).toBe(operations);
  });

  test('in any order leave it running after healing, and are never asked of a node in the wrong state', async () => {
    const NEXT = {
      running: { kill: 'dead', 'shut-down': 'dead', pause: 'paused', revive: 'running' },
      paused: { kill: 'dead', resume: 'running' },
      dead: { revive: 'running' },
    };
    const FAULTS = {
      kill: (node, lifetime) => node.hold('kill', lifetime),
      pause: (node, lifetime) => node.hold('pause', lifetime),
      restart: (node, lifetime) => node.restart('kill', lifetime),
      start: (node) => node.start(),
      resume: (node) => node.resume(),
    };
    const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(FAULTS)), fc.nat(12), fc.boolean()));
    const property = fc.asyncProperty(steps, async (faults) => {
      let state = 'running';
      const operate = async (operation) => ((state = NEXT[state]?.[operation]), { touched: 1 });
      const node = new Processes(operate, () => undefined);
      const running = [];
      for (const [kind, ticks, endsOldest] of faults) {
        const lifetime = new FaultLifetime(undefined, () => 0);
        const done = FAULTS[kind](node, lifetime).then(
          (started) => started.stop && lifetime.awaitEnd().then(started.stop),
        );
        running.push({ lifetime, done });
        if (endsOldest) running.find((fault) => !fault.lifetime.isOver).lifetime.end();
        for (let tick = 0; tick < ticks; tick++) await Promise.resolve();
      }
      for (const { lifetime } of running) lifetime.end();
      await Promise.all(running.map(({ done }) => done));
      return state === 'running';
    });
    await fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  test('healing cuts a grace period short with a kill', async () => {
    let exit;
    const operate = vi.fn(async (operation) => {
      if (operation === 'kill') exit({ touched: 1, exitCode: 137 });
      return operation === 'shut-down' ? new Promise((resolve) => (exit = resolve)) : { touched: 1 };
    });
    const lifetime = new FaultLifetime(undefined, () => 0);
    const restarted = new Processes(operate, () => undefined).restart('shut-down', lifetime);
    lifetime.end();
    expect([(await restarted).exitCode, operate.mock.calls.flat()]).toEqual([
      137,
      ['shut-down', 'kill', 'revive'],
    ]);
  });

  test.for(['restart', 'graceful-restart', 'kill'])(
    'after %s the leader counts as a follower',
    async (fault) => {
      const toy = await toyCluster(`
- { when: { after: 0ms }, inject: [${fault}: { node: leader }, start: { node: leader }] }
- { when: { at: before-follower-receive, to: n1 }, inject: [] }`);
      await toy.start();
      await vi.waitUntil(() => toy.calls.includes('revive n1'));
      await toy.send('n2', 'n1', 'heartbeat-reply', 'a');
      expect(toy.proxy.fired).toEqual([1, 1]);
    },
  );
});
