import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recoveryMsAfter } from '../../../agent/round/deadlines.ts';
import { grpcCodec } from '../../../codecs/grpc/index.ts';
import { command } from '../../../targets/command/index.ts';
import { consul } from '../../../targets/consul/index.ts';
import { etcd } from '../../../targets/etcd/index.ts';

const TIMEOUTS = { heartbeatMs: 100, electionMs: 1000 };

/** When a leader that fails at once from the start of an outage tries for the second time after it. */
function secondTryAfter(outageMs: number) {
  const pauseAfter = (failures: number) => 10 * 2 ** (Math.min(Math.max(failures, 2), 12) - 2);
  let [nowMs, failures] = [0, 0];
  while (nowMs < outageMs) nowMs += pauseAfter(++failures);
  return nowMs + pauseAfter(failures + 1) - outageMs;
}

test("ten election timeouts are left after hashicorp/raft's back-off, even if one more try fails", () => {
  const property = fc.property(fc.integer({ min: 0, max: 60_000 }), (outageMs) => {
    expect(recoveryMsAfter(outageMs, TIMEOUTS, consul) - secondTryAfter(outageMs)).toBeGreaterThan(10_000);
  });
  fc.assert(property, { seed: 1 });
});

test('only a system that backs off gets less time after a short outage', () => {
  const limits = (target) => [0, 60_000].map((outageMs) => recoveryMsAfter(outageMs, TIMEOUTS, target));
  expect(limits(consul)).toEqual([20_000, 40_000]);
  expect(limits(etcd)).toEqual([25_000, 25_000]);
});

test("ten election timeouts are left after gRPC's back-off, which outgrows every fixed timer", () => {
  const property = fc.property(fc.integer({ min: 0, max: 600_000 }), (outageMs) => {
    let nowMs = 0;
    for (let pauseMs = 1000; nowMs < outageMs; pauseMs = Math.min(1.6 * pauseMs, 120_000)) {
      nowMs += 1.2 * pauseMs;
    }
    const limitMs = recoveryMsAfter(outageMs, TIMEOUTS, { ...command, codec: grpcCodec });
    expect(limitMs - (nowMs - outageMs)).toBeGreaterThan(10_000);
  });
  fc.assert(property, { seed: 1 });
});
