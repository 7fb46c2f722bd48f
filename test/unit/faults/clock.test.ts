import { expect, test } from 'vitest';
import type { z } from 'zod';
import { TraceDigest } from '../../../checker/trace-digest.ts';
import { clock } from '../../../faults/kinds/clock.ts';
import { patchFor } from '../../../runtime/clock/vdso.ts';

const read = (shift) => (clock.settings as z.ZodType).safeParse({ node: 'n1', shift });

test.for([
  ['+1h', 3_600_000],
  ['-1m30s', -90_000],
  ['+250ms', 250],
])('the shift %s is read, and written back', ([typed, shiftMs]) => {
  const { data } = read(typed);
  expect(data).toEqual({ node: 'n1', shiftMs });
  expect(read(clock.write(data).shift).data).toEqual(data);
});

test.for(['1h', '+0s', '-5', '+-1s', '+600h'])('the shift %s is refused', (typed) => {
  expect(read(typed).error.message).toContain('a sign and a duration');
});

test('a shift shrinks in its own direction, and not without end', () => {
  const milder = (shiftMs) => clock.shrink({ node: 'n1', shiftMs }).map((each) => each.shiftMs);
  expect(milder(-60_000)).toEqual([-6000, -30_000]);
  expect(milder(300)).toEqual([]);
});

test('shifts that overlap make one period for the checks, and one that never ended stays open', () => {
  const digest = new TraceDigest([]);
  ['start', 'start', 'end', 'end', 'start'].forEach((phase, ms) =>
    digest.add({ kind: 'fault', fault: 'clock', model: 'network', step: 0, node: 'n1', phase, ms }),
  );
  expect(digest.observations().shiftedClocks).toEqual([
    { fromMs: 0, toMs: 3 },
    { fromMs: 4, toMs: Infinity },
  ]);
});

test('the vDSO of another architecture is refused', () => {
  const ARM_64 = 183;
  const vdso = Buffer.alloc(8192);
  vdso.write('\x7fELF\x02\x01', 'latin1');
  vdso.writeUInt16LE(ARM_64, 18);
  expect(() => patchFor(vdso, 1000)).toThrow('only the clock of an x86-64 program');
});
