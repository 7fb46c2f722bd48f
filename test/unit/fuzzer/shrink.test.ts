// The shrinker against simulated clusters, each of which fails with some chance when a sequence holds its cause.
import { median } from 'd3-array';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../../model/random.ts';
import { episodesOf } from '../../../model/sequence/episodes.ts';
import { timeOfAllPasses } from '../../../fuzzer/shrinking/passes.ts';
import { shrink } from '../../../fuzzer/shrinking/shrink.ts';
import { isWellFormed } from '../../../sequences/well-formed.ts';
import { SEEDED } from '../../support/codecs.ts';

const KNOWN = { nodes: ['n1', 'n2', 'n3'] };
const transport = { dropModel: 'protocol', allowsOvertaking: true };
const at = (point, ...inject) => ({ when: { kind: 'message', at: point }, times: 1, inject });
const noise = (index) => at('after-leader-send', { kind: 'delay', ms: 200 + index });
const TERM = { kind: 'term', change: 'add', amount: '1' };
const RESTART = { kind: 'restart', node: 'leader' };
const has = (sequence, wanted) => sequence.some(({ inject }) => inject.some(({ kind }) => kind === wanted));
/** For a cause whose faults must come at different moments. */
const hasApart = (sequence, one, other) =>
  sequence.some((step, place) => has([step], one) && has(sequence.toSpliced(place, 1), other));

/** `chanceOf` is that of one pass. */
async function shrunk(
  sequence,
  chanceOf,
  { seed = 1, mostRounds = Infinity, width = 1, workload = 'kv', ...rest } = {},
) {
  const random = new Random(seed);
  const rateOf = (recipe) =>
    1 - (1 - chanceOf(recipe.sequence, recipe)) ** (recipe.sequence.at(-1)?.repeat ?? 1);
  let [rounds, turns, open, mostOpen] = [0, 0, 0, 0];
  const attempt = async (recipe) => {
    expect(isWellFormed(recipe.sequence, KNOWN)).toBe(true);
    if (open === 0) turns++;
    mostOpen = Math.max(mostOpen, ++open);
    await Promise.resolve();
    open--;
    return ++rounds > mostRounds ? 'stop' : { shows: random.chance(rateOf(recipe)), durationMs: 1000 };
  };
  const shrinking = {
    transport,
    isWellFormed: (steps) => isWellFormed(steps, KNOWN),
    attempt,
    width: () => width,
    pause: () => new Promise(() => undefined),
    random,
    spent: () => 0,
    ...rest,
  };
  const result = await shrink({ sequence, workload }, shrinking);
  return { ...result, rounds, turns, mostOpen, rate: rateOf(result) };
}

const manyTimes = (length, run) => Promise.all(Array.from({ length }, (_, seed) => run(seed)));

test('the two steps that matter are found wherever they stand among twenty', async () => {
  const places = fc.uniqueArray(fc.nat(19), { minLength: 2, maxLength: 2 });
  const property = fc.asyncProperty(places, fc.constantFrom(1, 8), async ([first, second], width) => {
    const sequence = Array.from({ length: 20 }, (_, index) => noise(index))
      .with(first, { ...at('before-leader-send', { kind: 'drop' }, TERM), times: 5 })
      .with(second, at('before-leader-send', RESTART));
    const result = await shrunk(sequence, (steps) => hasApart(steps, 'term', 'restart'), { width });
    const expected = [at('before-leader-send', TERM), at('before-leader-send', RESTART)];
    expect(result.sequence).toEqual(first < second ? expected : expected.toReversed());
    expect(result.outcome).toBe('minimal');
  });
  await fc.assert(property, { ...SEEDED, numRuns: 20 });
});

test.for([1, 8])('a rare race is made steady before it is shrunk, on %i clusters', async (width) => {
  const sequence = Array.from({ length: 8 }, (_, index) => noise(index)).with(
    5,
    at('before-leader-send', TERM),
  );
  const results = await manyTimes(50, (seed) =>
    shrunk(sequence, (steps) => has(steps, 'term') * 0.15, { seed, width }),
  );
  expect(results.every((result) => has(result.sequence, 'term') && result.mostOpen <= width)).toBe(true);
  expect(
    results.filter(({ sequence: { length }, rate }) => length <= 2 && rate > 0.7).length,
  ).toBeGreaterThan(35);
});

test.for([
  [
    'a longer pause',
    ({ sequence }) => sequence.some(({ inject }) => inject.some(({ forMs }) => forMs > 500)),
  ],
  ['a heavier load', ({ load }) => load === 'steady'],
  [
    'another trigger point',
    ({ sequence }) => sequence.some(({ when }) => when.at === 'after-follower-receive'),
  ],
  ['a read as a step', ({ sequence }) => has(sequence, 'read')],
])('a race is widened by %s', async ([, isWide]) => {
  const step = at('after-leader-send', { kind: 'pause', node: 'leader', forMs: 300 });
  const chanceOf = (steps, recipe) => has(steps, 'pause') * (isWide(recipe) ? 1 : 0.03);
  const results = await manyTimes(20, (seed) =>
    shrunk([step], chanceOf, { seed, width: 8, mayOperate: true }),
  );
  expect(results.filter((result) => isWide(result) && result.sequence.length === 1).length).toBeGreaterThan(
    15,
  );
});

test('a race at a time is widened by waiting for a message after that time', async () => {
  const timed = (ms, fault) => ({ when: { kind: 'after', ms }, times: 1, inject: [fault] });
  const original = [timed(0, RESTART), timed(400, { kind: 'pause', node: 'leader' })];
  const chanceOf = ([first, second]) => {
    const waitedMs = (first?.lingerMs ?? 0) + (second?.when.ms ?? 0);
    if (!hasApart([first, second].filter(Boolean), 'restart', 'pause') || waitedMs < 300) return 0;
    return second.when.message === 'append-reply' ? 1 : 0.03;
  };
  const results = await manyTimes(20, (seed) => shrunk(original, chanceOf, { seed, width: 12 }));
  expect(results.filter(({ sequence }) => chanceOf(sequence) === 1).length).toBeGreaterThan(12);
});

test('a wait for a state change stays while the step before it does', async () => {
  const wait = { when: { kind: 'event', event: 'leader' }, times: 1, inject: [] };
  const original = [
    noise(0),
    wait,
    at('before-leader-send', RESTART),
    wait,
    at('before-leader-send', TERM),
    wait,
  ];
  const { sequence } = await shrunk(original, (steps) => has(steps, 'restart') && has(steps, 'term'));
  expect(sequence).toEqual(original.slice(2, 5));
});

test('the episode and the workload that failed are found, and two episodes stay if both are needed', async () => {
  const episodes = [
    noise(0),
    at('before-leader-send', TERM),
    noise(1),
    at('before-leader-send', RESTART),
    noise(2),
  ];
  const sequence = episodes.map((step) => ({ ...step, heal: true }));
  const options = { width: 4, workload: 'kv+leases' };
  const one = await shrunk(
    sequence,
    (steps, { workload }) => has(steps, 'term') && workload !== 'kv',
    options,
  );
  expect(one).toMatchObject({ sequence: [episodes[1]], workload: 'leases' });
  const two = await shrunk(
    sequence,
    (steps) => has(steps, 'term') && has(steps, 'restart') && !!steps[0].heal,
    options,
  );
  expect(two.sequence.filter(({ inject }) => inject[0]?.kind !== 'delay')).toMatchObject([
    episodes[1],
    episodes[3],
  ]);
  expect(two.sequence[0].heal).toBe(true);
});

test('a race in the first of two episodes ends up alone, though the whole shows it as often', async () => {
  const sequence = [{ ...at('before-leader-send', TERM), heal: true }, noise(0), noise(1)];
  // Here passes do nothing for the first of two episodes, so the rate of the whole stays that of one.
  const chanceOf = (steps) => {
    const passes = steps.some(({ heal }) => heal) ? (steps.at(-1).repeat ?? 1) : 1;
    return has(steps, 'term') * (1 - 0.7 ** (1 / passes));
  };
  const results = await manyTimes(20, (seed) =>
    shrunk(sequence, chanceOf, { seed, width: 8, shownByStep: 0 }),
  );
  expect(results.filter(({ rate }) => rate < 0.9)).toEqual([]);
});

test('a race that needs two episodes gets passes in both', async () => {
  const sequence = [{ ...at('before-leader-send', TERM), heal: true }, at('before-leader-send', RESTART)];
  const rateOf = (steps) =>
    (episodesOf(steps).length > 1 && has(steps, 'restart')) *
    (1 - 0.8 ** (episodesOf(steps).find((episode) => has(episode.steps, 'term'))?.repeat ?? 0));
  const rates = await manyTimes(20, async (seed) => {
    const random = new Random(seed);
    const attempt = async (recipe) => ({ shows: random.chance(rateOf(recipe.sequence)), durationMs: 1000 });
    return rateOf((await shrunk(sequence, () => 0, { seed, width: 8, attempt })).sequence);
  });
  expect(rates.filter((rate) => rate < 0.8)).toEqual([]);
});

test.for([
  ['made every pass', [1, 18, 9], 1000],
  ['gave up some passes halfway', [1, 18, 2], 1000],
  ['ended in the first pass of nine', [1, 1, 0], 5000],
  ['ended in the first episode', [1, 0, 0], 10_000],
])('the time for passes is reckoned from a round that %s', ([, fired, expectedMs]) => {
  const sequence = [
    { ...noise(0), heal: true },
    { ...noise(1), times: 2 },
    { ...noise(2), repeat: 9 },
  ];
  expect(timeOfAllPasses(sequence, fired, 1000)).toBe(expectedMs);
});

test('the first round has none of the faults that came after the failure had shown', async () => {
  const sequence = [{ ...noise(0), heal: true }, at('before-leader-send', TERM), noise(1), noise(2)];
  const tried = [];
  const attempt = async (recipe) => tried.push(recipe.sequence) && 'stop';
  await shrunk(sequence, () => 0, { attempt, shownByStep: 1 });
  expect(tried).toEqual([[sequence[1], at('after-leader-send')]]);
});

test('a race that cannot be widened gets short passes, and so many that it shows', async () => {
  const sequence = Array.from({ length: 10 }, (_, index) => noise(index)).with(
    2,
    at('before-leader-send', TERM),
  );
  const rateOf = (steps) => has(steps, 'term') * (1 - 0.95 ** (steps.at(-1)?.repeat ?? 1));
  const rates = await manyTimes(30, async (seed) => {
    const random = new Random(seed);
    let rounds = 0;
    const attempt = async ({ sequence: steps }) => {
      const durationMs = 2000 + 500 * steps.length * (steps.at(-1)?.repeat ?? 1);
      return ++rounds > 150 ? 'stop' : { shows: random.chance(rateOf(steps)), durationMs };
    };
    return rateOf((await shrunk(sequence, () => 0, { seed, width: 12, attempt })).sequence);
  });
  expect(median(rates)).toBeGreaterThan(0.75);
});

test('a step that makes a failure reliable is seldom given up for a lucky round', async () => {
  const sequence = [at('before-leader-send', TERM), at('before-leader-send', RESTART)];
  const chanceOf = (steps) => has(steps, 'term') * (hasApart(steps, 'term', 'restart') ? 1 : 0.2);
  const results = await manyTimes(100, (seed) => shrunk(sequence, chanceOf, { seed }));
  expect(results.filter((result) => result.sequence.length === 2).length).toBeGreaterThan(90);
});

test('the clusters are kept busy: eight need under a third of the turns that one does', async () => {
  const sequence = Array.from({ length: 10 }, (_, index) => noise(index)).with(
    4,
    at('before-leader-send', TERM, RESTART),
  );
  const [alone, eight] = await Promise.all(
    [1, 8].map((width) => shrunk(sequence, (steps) => has(steps, 'term'), { width })),
  );
  expect(eight.sequence).toEqual(alone.sequence);
  expect(eight.turns).toBeLessThan(alone.turns / 3);
});

test('a round that is slow holds up no other cluster', async () => {
  const sequence = [...Array.from({ length: 6 }, (_, index) => noise(index)), at('before-leader-send', TERM)];
  let endSlowRound;
  const attempt = async (recipe) => {
    const shows = has(recipe.sequence, 'term');
    if (!shows && !endSlowRound) await new Promise((resolve) => (endSlowRound = resolve));
    return { shows, durationMs: 1000 };
  };
  // Were it waited for, this would never end.
  const onBetter = (recipe) => recipe.sequence.length === 1 && endSlowRound();
  const result = await shrunk(sequence, () => 0, { width: 4, attempt, onBetter });
  expect(result.sequence).toEqual(sequence.slice(-1));
});

test('clusters that are added get rounds before any has ended', async () => {
  const ends = [];
  let width = 1;
  const attempt = () => new Promise((resolve) => ends.push(() => resolve('stop')));
  const pause = async () => (width < 4 ? width++ : ends.forEach((end) => end()));
  const shrinking = { transport, isWellFormed: () => true, random: new Random(1), spent: () => 0 };
  await shrink(
    { sequence: [noise(0)], workload: 'kv' },
    { ...shrinking, attempt, pause, width: () => width },
  );
  expect(ends).toHaveLength(4);
});

test('an edit that halves the rate is seldom kept, although it is tried again after each other gain', async () => {
  const loss = { kind: 'network-loss', node: 'leader', percent: 100, forMs: 60_000 };
  const sequence = [at('before-leader-send', RESTART, loss)];
  const chanceOf = (steps) => has(steps, 'network-loss') * (has(steps, 'restart') ? 1 : 0.5);
  const results = await manyTimes(100, (seed) => shrunk(sequence, chanceOf, { seed, width: 8 }));
  expect(results.filter((result) => has(result.sequence, 'restart')).length).toBeGreaterThan(60);
});

test('small losses mostly leave over half of the rate, where passes cannot make up for them', async () => {
  const original = Array.from({ length: 10 }, (_, index) => noise(index));
  const rateOf = ({ sequence }) => 0.85 ** (original.length - sequence.length);
  const rates = await manyTimes(30, async (seed) => {
    const random = new Random(seed);
    const attempt = async (recipe) => ({ shows: random.chance(rateOf(recipe)), durationMs: 1000 });
    return rateOf(await shrunk(original, () => 0, { seed, width: 8, attempt }));
  });
  expect(median(rates)).toBeGreaterThan(0.5);
});

test.for([
  ['goes on while passes cannot make a race steady', 30_000, true],
  ['ends on time if they can', 1000, false],
])('the search for a wider race %s', async ([, durationMs, goesOn]) => {
  const step = at('after-leader-send', { kind: 'pause', node: 'leader', forMs: 300 });
  const roundsTaken = await manyTimes(20, async (seed) => {
    const random = new Random(seed);
    let [rounds, untilTaken] = [0, undefined];
    const attempt = async ({ sequence }) => {
      rounds++;
      return { shows: has(sequence, 'pause') && random.chance(0.2), durationMs };
    };
    const onBetter = () => (untilTaken ??= rounds);
    await shrunk([step], () => 0, { seed, width: 4, attempt, onBetter, spent: () => 0.5 });
    return untilTaken;
  });
  // Thirty rounds for each cluster are the most.
  expect(median(roundsTaken) === 120).toBe(goesOn);
});

test.for(['before-leader-send', 'after-leader-send'])(
  'two steps become one at whichever moment matters: %s',
  async (point) => {
    const original = [at('before-leader-send', RESTART), at('after-leader-send', TERM)];
    const chanceOf = (steps) =>
      has(steps, 'restart') && has(steps, 'term') && steps.some(({ when }) => when.at === point);
    expect((await shrunk(original, chanceOf)).sequence).toEqual([at(point, RESTART, TERM)]);
  },
);

test('a fault that every step has goes in one edit', async () => {
  const read = { kind: 'read', node: 'all', key: 'x' };
  const sequence = [at('before-leader-send', TERM, read), at('after-leader-send', RESTART, read)];
  const taken = [];
  const onBetter = (recipe) => taken.push(recipe.sequence.flatMap(({ inject }) => inject).length);
  await shrunk(sequence, (steps) => hasApart(steps, 'term', 'restart'), { onBetter });
  expect(taken).toEqual([4, 2]);
});

test('times are halved while that leaves a margin', async () => {
  const step = {
    when: { kind: 'after', ms: 3200 },
    times: 1,
    inject: [{ kind: 'network-loss', node: 'leader', percent: 100, forMs: 8000 }],
  };
  const { sequence } = await shrunk([step], (steps) => steps[0]?.inject[0]?.forMs >= 900);
  expect(sequence).toMatchObject([{ when: { ms: 50 }, inject: [{ forMs: 2000 }] }]);
});

test('faults give way to their twins in a weaker model', async () => {
  const original = [
    at('before-follower-receive', { kind: 'delay', ms: 60 }),
    at('before-leader-send', { kind: 'drop' }, TERM),
  ];
  const { sequence } = await shrunk(original, (steps) => hasApart(steps, 'delay', 'drop'));
  expect(sequence).toEqual([
    at('after-leader-send', { kind: 'delay', ms: 60 }),
    at('before-leader-send', { kind: 'drop', by: 'reset' }),
  ]);
});

test('running out of rounds keeps what was gained', async () => {
  const original = [at('before-leader-send', TERM), noise(0), noise(1), noise(2)];
  const result = await shrunk(original, (steps) => has(steps, 'term') && has(steps, 'delay'), {
    mostRounds: 12,
  });
  expect(result.outcome).toBe('stopped');
  expect(result.sequence.length).toBeLessThan(4);
});

test('what names a node goes with the step that gave the name, and steps whose gap does not matter become one', async () => {
  const timed = (...inject) => ({ when: { kind: 'after', ms: 60 }, times: 1, inject });
  const original = [
    timed({ kind: 'kill', node: 'leader', as: 'old' }),
    timed({ kind: 'start', node: 'old' }, RESTART),
    timed({ kind: 'pause', node: 'leader' }),
  ];
  const { sequence } = await shrunk(original, (steps) => has(steps, 'restart') && has(steps, 'pause'));
  expect(sequence).toEqual([timed(RESTART, { kind: 'pause', node: 'leader' })]);
});

test('a failure that never shows is given ten rounds, and left as it is', async () => {
  expect(await shrunk([noise(0)], () => 0)).toMatchObject({
    sequence: [noise(0)],
    outcome: 'unseen',
    rounds: 10,
  });
});
