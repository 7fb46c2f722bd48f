import { promisify } from 'node:util';
import { credentials, loadPackageDefinition, status } from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { fitnessOf } from '../../../fuzzer/strategies/fitness.ts';
import {
  MOST_IN_ALL_A_SECOND,
  MOST_OF_A_POINT_A_SECOND,
  MOST_UNDECLARED_NAMES,
  PointGate,
} from '../../../proxy/observation/point-gate.ts';
import { PROTO_PATH, startMonitor } from '../../support/monitor.ts';

describe('datagrams', () => {
  test("hold a point a line, and the sender's address names the node", async () => {
    const { send, arrival, changes } = await startMonitor({ '127.0.0.1': 'n1', '127.0.0.2': 'n2' });
    await send('bare');
    await send('from a stranger\n', '127.0.0.3');
    await send('\uFEFFfirst\r\n\r\n  last \n', '127.0.0.2');
    await arrival('last');
    expect(changes).toEqual([
      { node: 'n1', point: 'bare', source: 'client' },
      { node: 'n2', point: 'first', source: 'client' },
      { node: 'n2', point: 'last', source: 'client' },
    ]);
  });

  test('that are no names are ignored, with one warning', async () => {
    const { send, arrival, points, warnings } = await startMonitor();
    const bad = ['\x1b[2J', 'a\0b', Buffer.from([0xff, 0xfe]), 'é'.repeat(51), 'x\n'.repeat(1000), ''];
    for (const datagram of [...bad, 'é'.repeat(50)]) await send(datagram);
    await arrival('é'.repeat(50));
    expect(points()).toHaveLength(1);
    expect(warnings).toEqual([expect.stringMatching(/^some points from n1 are ignored: a point's name is/)]);
  });
});

describe('gRPC, with a client made from the .proto', () => {
  function reporterTo(address: string) {
    const { Monitor } = loadPackageDefinition(loadSync(PROTO_PATH)).conan.v1;
    const client = new Monitor(address, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
    onTestFinished(() => client.close());
    return (point?: string) =>
      promisify(client.Report.bind(client))({ point }).then(
        () => status.OK,
        ({ code }) => code,
      );
  }

  test('reports a point, and says why it refuses one', async () => {
    const { address, changes } = await startMonitor();
    const report = reporterTo(address);
    expect(await report('élu')).toBe(status.OK);
    expect(await report()).toBe(status.INVALID_ARGUMENT);
    expect(await report('two\nlines')).toBe(status.INVALID_ARGUMENT);
    expect(await report('x'.repeat(100_000))).toBe(status.RESOURCE_EXHAUSTED);
    expect(changes).toEqual([{ node: 'n1', point: 'élu', source: 'client' }]);
    for (let i = 1; i < MOST_UNDECLARED_NAMES; i++) await report(`name-${i}`);
    expect(await report('one too many')).toBe(status.RESOURCE_EXHAUSTED);
  });

  test('refuses a caller that is no member', async () => {
    const { address, changes } = await startMonitor({ '127.0.0.2': 'n2' });
    expect([await reporterTo(address)('hello'), changes]).toEqual([status.PERMISSION_DENIED, []]);
  });
});

describe('the gate', () => {
  const newGate = () => new PointGate({ taken: ['leader', 'exit'], declared: ['rare'] });
  const admitted = (gate, names, ms) =>
    names.map((name) => gate.admit(name, ms)).filter((outcome) => typeof outcome === 'string');
  const names = (amount) => Array.from({ length: amount }, (_, index) => `name-${index}`);

  test('lets no name speak for a built-in point or spoil a count', () => {
    const odd = ['leader', ' exit\r', '__proto__', 'constructor', 'toString'];
    expect(admitted(newGate(), odd, 0)).toEqual(odd.map((name) => `client/${name.trim()}`));
    const anyNames = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom(...odd)));
    const property = fc.property(anyNames, (reported) => {
      const points = admitted(newGate(), reported, 0);
      const counts = {};
      for (const point of points) counts[point] = (counts[point] ?? 0) + 1;
      expect(fitnessOf(JSON.parse(JSON.stringify(counts)), { leader: 5, exit: 10 })).toBe(points.length);
    });
    fc.assert(property, { seed: 1 });
  });

  test('limits each point, second by second', () => {
    const gate = newGate();
    const counted = [0, 999, 1000].map((ms) => admitted(gate, Array(1000).fill('busy'), ms).length);
    expect(counted).toEqual([MOST_OF_A_POINT_A_SECOND, 0, MOST_OF_A_POINT_A_SECOND]);
  });

  test('bounds a flood, and a declared point still gets through', () => {
    const gate = newGate();
    const points = admitted(gate, Array(100).fill(names(1000)).flat(), 0);
    expect([points.length, new Set(points).size]).toEqual([MOST_IN_ALL_A_SECOND, MOST_UNDECLARED_NAMES]);
    expect(gate.admit('rare', 0)).toBe('rare');
  });
});
