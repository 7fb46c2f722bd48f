/** Which member is asked, on a clock of the test's own. */
import { expect, test } from 'vitest';
import { Lanes } from '../../../agent/clients/lanes.ts';

const NODES = ['n1', 'n2', 'n3'];
const REST_MS = 90;

/** Writes every 5 ms, and gives the member that each write went to. */
function write(lanes: Lanes, fromMs: number, times: number, serving: string[]) {
  return Array.from({ length: times }, (_, index) => {
    const nowMs = fromMs + 5 * index;
    const lane = lanes.take({ f: 'write', isRead: false }, NODES, nowMs);
    if (lane) lanes.release(lane, 'write', serving.includes(lane.node), nowMs);
    return lane?.node;
  });
}

const countsOf = (asked) => NODES.map((node) => asked.filter((each) => each === node).length);

test('members that all serve, or all refuse, get equal shares', () => {
  expect(countsOf(write(new Lanes(NODES, 2, REST_MS), 0, 180, NODES))).toEqual([60, 60, 60]);
  expect(countsOf(write(new Lanes(NODES, 2, REST_MS), 0, 180, []))).toEqual([60, 60, 60]);
});

test('the member that serves gets most, the others one try in each rest, and a new leader takes over', () => {
  const lanes = new Lanes(NODES, 2, REST_MS);
  expect(countsOf(write(lanes, 0, 180, ['n1']))).toEqual([160, 10, 10]);
  expect(countsOf(write(lanes, 900, 180, ['n3']))[2]).toBeGreaterThan(150);
});

test('a member that refuses writes keeps its share of reads', () => {
  const lanes = new Lanes(NODES, 2, REST_MS);
  write(lanes, 0, 3, ['n1']);
  expect(NODES.map(() => lanes.take({ f: 'read', isRead: true }, NODES, 15)?.node)).toEqual(NODES);
});
