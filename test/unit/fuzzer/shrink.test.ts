// The shrinker against simulated clusters, each of which fails with some chance when a sequence holds its cause.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../../model/random.ts';
import { shrink } from '../../../fuzzer/shrinking/shrink.ts';
import { SEEDED } from '../../support/codecs.ts';

const transport = { dropModel: 'protocol', allowsOvertaking: true };
const at = (point, ...inject) => ({ when: { kind: 'message', at: point }, times: 1, inject });
const noise = (index) => at('after-leader-send', { kind: 'delay', ms: 200 + index });
const TERM = { kind: 'term', change: 'add', amount: '1' };
const RESTART = { kind: 'restart', node: 'leader' };
const has = (sequence, wanted) => sequence.some(({ inject }) => inject.some(({ kind }) => kind === wanted));

async function shrunk(sequence, chanceOf, { seed = 1, mostRounds = Infinity, fired, ...rest } = {}) {
  const random = new Random(seed);
  let rounds = 0;
  const attempt = async (candidate) =>
    ++rounds > mostRounds
      ? 'stop'
      : {
          shows: random.chance(Number(chanceOf(candidate))),
          fired: fired ?? candidate.map(({ times }) => times),
        };
  return { ...(await shrink(sequence, { transport, isWellFormed: () => true, attempt, ...rest })), rounds };
}

test('the two steps that matter are found wherever they stand among twenty', async () => {
  const places = fc.uniqueArray(fc.nat(19), { minLength: 2, maxLength: 2 });
  const property = fc.asyncProperty(places, async ([first, second]) => {
    const sequence = Array.from({ length: 20 }, (_, index) => noise(index))
      .with(first, { ...at('before-leader-send', { kind: 'drop' }, TERM), times: 5 })
      .with(second, at('before-leader-send', RESTART));
    const result = await shrunk(sequence, (steps) => has(steps, 'term') && has(steps, 'restart'));
    const expected = [at('before-leader-send', TERM), at('before-leader-send', RESTART)];
    expect(result.sequence).toEqual(first < second ? expected : expected.toReversed());
    expect(result.outcome).toBe('minimal');
  });
  await fc.assert(property, SEEDED);
});

test('a failure that shows half the time keeps its cause, and mostly loses all else', async () => {
  const sequence = Array.from({ length: 12 }, (_, index) => noise(index)).with(
    7,
    at('before-leader-send', TERM),
  );
  const results = await Promise.all(
    Array.from({ length: 400 }, (_, seed) => shrunk(sequence, (steps) => has(steps, 'term') / 2, { seed })),
  );
  expect(results.every((result) => has(result.sequence, 'term'))).toBe(true);
  expect(results.filter((result) => result.sequence.length === 1).length).toBeGreaterThan(300);
});

test('a step that makes a failure reliable is seldom given up for a lucky round', async () => {
  const sequence = [at('before-leader-send', TERM), at('before-leader-send', RESTART)];
  const chanceOf = (steps) => has(steps, 'term') * (has(steps, 'restart') ? 1 : 0.2);
  const results = await Promise.all(
    Array.from({ length: 100 }, (_, seed) => shrunk(sequence, chanceOf, { seed })),
  );
  expect(results.filter((result) => result.sequence.length === 2).length).toBeGreaterThan(90);
});

test('times are halved until the failure would go', async () => {
  const step = {
    when: { kind: 'after', ms: 3200 },
    times: 1,
    inject: [{ kind: 'network-loss', node: 'leader', percent: 100, forMs: 8000 }],
  };
  const { sequence } = await shrunk([step], (steps) => steps[0]?.inject[0]?.forMs >= 900);
  expect(sequence).toMatchObject([{ when: { ms: 50 }, inject: [{ forMs: 1000 }] }]);
});

test('faults give way to their twins in a weaker model', async () => {
  const original = [
    at('before-follower-receive', { kind: 'delay', ms: 60 }),
    at('before-leader-send', { kind: 'drop' }, TERM),
  ];
  const { sequence } = await shrunk(original, (steps) => has(steps, 'delay') && has(steps, 'drop'));
  expect(sequence).toEqual([
    at('after-leader-send', { kind: 'delay', ms: 60 }),
    at('before-leader-send', { kind: 'drop', by: 'reset' }),
  ]);
});

test('steps that never fired go at once, and running out of rounds keeps what was gained', async () => {
  const original = [at('before-leader-send', TERM), ...Array.from({ length: 9 }, (_, index) => noise(index))];
  const result = await shrunk(original, () => 1, { fired: [1], mostRounds: 6 });
  expect(result).toMatchObject({ sequence: [original[0]], outcome: 'stopped' });
});

test('a sequence that is not well formed is never run', async () => {
  const original = [at('before-leader-send', RESTART), at('before-leader-send', TERM)];
  const isWellFormed = (steps) => has(steps, 'restart') || !has(steps, 'term');
  expect((await shrunk(original, (steps) => has(steps, 'term'), { isWellFormed })).sequence).toEqual(
    original,
  );
});

test('a failure that never shows is given ten rounds, and left as it is', async () => {
  expect(await shrunk([noise(0)], () => 0)).toEqual({ sequence: [noise(0)], outcome: 'unseen', rounds: 10 });
});
