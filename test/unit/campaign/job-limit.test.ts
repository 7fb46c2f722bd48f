// The number of jobs, on a simulated machine whose rounds each take a fixed share of its processors and memory.
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { JobLimit } from '../../../campaign/fuzz/job-limit.ts';
import { LARGEST_STALLED_SHARE } from '../../../model/machine.ts';
import { SEEDED } from '../../support/codecs.ts';

const GIB = 2 ** 30;

/** Ends one round a second, and returns the limit after each. */
function simulate(
  limit: JobLimit,
  seconds: number,
  { cores = 2, coresAJob = 0.25, bytesAJob = 1, ...more } = {},
) {
  const { quota = cores, running = (jobs) => jobs } = more;
  const { stalls = (jobs, used) => 1 - used / (jobs * coresAJob) } = more;
  const clock = { cpuMs: 0, idleMs: 0 };
  return Array.from({ length: seconds }, () => {
    const jobs = running(limit.jobs);
    const used = Math.min(jobs * coresAJob, quota);
    clock.cpuMs += cores * 1000;
    clock.idleMs += (cores - used) * 1000;
    const memory = { freeBytesBefore: 8 * GIB, freeBytes: 8 * GIB - jobs * bytesAJob };
    const machine = { cores, ...clock, ...memory, stalledShare: stalls(jobs, used) };
    limit.note({ isUnknown: false, machine, backOffs: limit.backOffs, others: jobs - 1 });
    return limit.jobs;
  });
}

test('it comes to within a job or so of what fills the processors', () => {
  const machines = fc.record({
    cores: fc.integer({ min: 1, max: 8 }),
    coresAJob: fc.double({ min: 0.2, max: 3, noNaN: true }),
  });
  const property = fc.property(machines, (machine) => {
    const filling = machine.cores / machine.coresAJob;
    for (const jobs of simulate(new JobLimit(64), 60, machine).slice(30)) {
      expect(jobs).toBeGreaterThanOrEqual(Math.max(1, Math.floor(0.9 * filling) - 1));
      expect(jobs).toBeLessThanOrEqual(filling + 1);
    }
  });
  fc.assert(property, SEEDED);
});

test('a quarter of the memory stays free', () => {
  expect(Math.max(...simulate(new JobLimit(64), 60, { bytesAJob: 2 * GIB }))).toBe(3);
});

test('a quota holds it down, although the processors are idle', () => {
  const later = simulate(new JobLimit(64), 200, { cores: 64, quota: 2 }).slice(100);
  expect(Math.max(...later)).toBeLessThanOrEqual(24);
  expect(later.reduce((sum, jobs) => sum + jobs) / later.length).toBeLessThan(16);
});

test('it stays below the stalls that would leave a missed deadline unjudged, although the processors are idle', () => {
  const stalls = (jobs) => Math.max(0, jobs - 6) * 0.025;
  for (const jobs of simulate(new JobLimit(64), 100, { coresAJob: 0.1, stalls }).slice(20)) {
    expect(jobs).toBeGreaterThanOrEqual(6);
    expect(stalls(jobs)).toBeLessThan(LARGEST_STALLED_SHARE);
  }
});

test('clusters that cost nothing are not started without end', () => {
  expect(simulate(new JobLimit(64), 60, { coresAJob: 0.001 }).at(-1)).toBe(16);
});

test('it does not grow while its jobs are not all used', () => {
  expect(Math.max(...simulate(new JobLimit(64), 60, { running: () => 1 }))).toBe(3);
});

test.for([
  ['grows on an idle machine', { idleShare: 0.9 }, 16],
  ['waits for an end on one that is half busy', { idleShare: 0.3 }, 1],
  ['waits for clusters that have yet to serve', { idleShare: 0.9, serving: 1 }, 3],
  ['does not grow while the proxy stalls', { idleShare: 0.9, stalledShare: 0.05 }, 1],
])('before any round has ended, it %s', ([, { idleShare, stalledShare = 0, serving }, jobs]) => {
  const limit = new JobLimit(64);
  for (let cpuMs = 0; cpuMs < 40_000; cpuMs += 1000) {
    const memory = { freeBytesBefore: 8 * GIB, freeBytes: 8 * GIB };
    const machine = { cores: 2, cpuMs, idleMs: cpuMs * idleShare, ...memory, stalledShare };
    limit.noteEarly(machine, serving ?? limit.jobs);
  }
  expect(limit.jobs).toBe(jobs);
});

test('unknown rounds make it back off, once for all that were under way together', () => {
  const limit = new JobLimit(64);
  simulate(limit, 60, { coresAJob: 0.001 });
  const after = (backOffs) => (limit.note({ isUnknown: true, backOffs, others: 0 }), limit.jobs);
  expect([0, 0, 0, 1, 2, 3, 4, 5, 6, 7].map(after)).toEqual([12, 12, 12, 9, 6, 4, 3, 2, 1, 1]);
});

test('fewer rounds may run while any is slow to recover', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const limit = new JobLimit(9);
  simulate(limit, 60, { coresAJob: 0.001 });
  const [endQuick, endSlow, endSlower] = [1, 2, 3].map(() => limit.expectRecoveryIn(1000));
  const events = [endQuick, () => vi.advanceTimersByTime(1000), endSlow, endSlower];
  expect(events.map((happen) => (happen(), limit.allowed))).toEqual([9, 6, 6, 9]);
});

test('a cap holds', () => {
  const limit = new JobLimit(64);
  limit.capAt(3);
  expect(Math.max(...simulate(limit, 60))).toBe(3);
});
