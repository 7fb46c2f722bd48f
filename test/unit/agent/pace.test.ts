import { expect, onTestFinished, test, vi } from 'vitest';
import { Pace } from '../../../agent/clients/pace.ts';
import { Random } from '../../../model/random.ts';
import { leases } from '../../../workloads/lease/index.ts';

function beatsOf(count: number, activityAt: (beat: number) => object) {
  const pace = new Pace();
  const calm = { happenings: 0, needsTraffic: false };
  return Array.from({ length: count }, (_, beat) => beat).filter((beat) =>
    pace.isDue({ ...calm, ...activityAt(beat) }),
  );
}

test('the gaps double up to a longest one', () => {
  expect(beatsOf(260, () => ({}))).toEqual([0, 1, 3, 7, 15, 31, 63, 127, 191, 255]);
});

test('whatever happens is followed by a beat at once, and by short gaps', () => {
  expect(beatsOf(50, (beat) => ({ happenings: Number(beat >= 40) }))).toEqual([
    0, 1, 3, 7, 15, 31, 40, 41, 43, 47,
  ]);
});

test('no beat is skipped while traffic is needed', () => {
  const beats = beatsOf(30, (beat) => ({ needsTraffic: beat >= 20 && beat < 24 }));
  expect(beats).toEqual([0, 1, 3, 7, 15, 20, 21, 22, 23, 24, 26]);
});

test('leases that run only when they are urgent are all renewed within half their TTL', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const generator = leases.generator('p/', new Random(1), 1000);
  const renewedMs = new Map();
  let [renewals, idleBeats] = [0, 0];
  for (let beat = 0; beat < 1000; beat++) {
    vi.advanceTimersByTime(15);
    if (!generator.isUrgent()) {
      idleBeats++;
      continue;
    }
    for (const operation of [generator.next(), generator.next(), generator.next()]) {
      const { f, key, value } = operation;
      if (f === 'renew') expect(performance.now() - renewedMs.get(key)).toBeLessThan(value.ttlMs / 2);
      if (f === 'renew') renewals++;
      renewedMs.set(key, performance.now());
      generator.ended({ ...operation, type: 'ok' });
    }
  }
  expect(renewals).toBeGreaterThan(500);
  expect(idleBeats).toBeGreaterThan(400);
});
