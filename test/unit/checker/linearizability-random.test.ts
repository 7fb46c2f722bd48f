/** Both paths, and the minimiser, against a brute-force reference on seeded random histories of one key. */
import { describe, expect, test } from 'vitest';
import { minimise } from '../../../checker/linearizability/minimise.ts';
import { problemOf, shapeOf } from '../../../checker/linearizability/solver/problem.ts';
import { search } from '../../../checker/linearizability/solver/search.ts';
import { decideUnique } from '../../../checker/linearizability/solver/unique.ts';
import { Random } from '../../../model/random.ts';
import { bruteForce, operationsOf, simulate, type Simulation } from '../../support/histories.ts';

const SEEDS = Number(process.env.SEEDS ?? 3000);
const UNLIMITED = { moves: Infinity, bytes: Infinity, deadline: Infinity };

type Values = (random: Random, count: number) => unknown;

/** A cas expects a value that was seen, or, if it `guesses`, any that was or will be written. */
function mix(functions: string[], values: Values, guesses = false) {
  return (random: Random): Simulation['workload'] => {
    const seen: unknown[] = [null];
    let count = 0;
    return {
      next() {
        const f = random.pick(functions);
        const value = f === 'read' ? null : values(random, ++count);
        if (f !== 'cas') return { f, key: 'k', value };
        const guess = guesses && random.chance(0.6);
        const expected = guess ? values(random, count + random.integer(-3, 1)) : random.pick(seen.slice(-2));
        return { f, key: 'k', value: [expected, value] };
      },
      saw: (_key, value) => void seen.push(value),
    };
  };
}

const REGISTER = ['read', 'write', 'cas'];
const WORKLOADS = {
  'unique values': mix(REGISTER, (_, count) => count),
  'unique values, few reads': mix(['write', 'cas'], (_, count) => count),
  'unique values, guessed': mix(REGISTER, (_, count) => count, true),
  'repeated values': mix(REGISTER, (random) => random.pick([null, 1, '1', { a: [1] }]), true),
  text: mix(['read', 'read', 'append', 'append', 'write'], (random) => random.pick(['a', 'b', 'ab', ''])),
  'text with cas': mix([...REGISTER, 'append'], (random) => random.pick(['a', 'b', 'ab']), true),
  lists: mix(['read', 'append'], (random, count) => (random.chance(0.8) ? count : 1)),
};

const SMALL = { operations: 11, processes: 4, staleness: [0, 0.3, 0.6] };
const LARGER = { operations: 80, processes: 9, staleness: [0, 0.02, 0.1] };

function* cases(name: keyof typeof WORKLOADS, seeds: number, most = SMALL) {
  for (let seed = 0; seed < seeds; seed++) {
    const random = new Random(seed);
    const history = [
      ...simulate(random, {
        operations: random.integer(3, most.operations),
        processes: random.integer(1, most.processes),
        timeouts: random.pick([0, 0.1, 0.3]),
        staleness: random.pick(most.staleness),
        workload: WORKLOADS[name](random),
      }),
    ];
    // Moving an answer earlier breaks histories in ways that staleness does not.
    const moved = random.integer(1, history.length - 1);
    const [before, answer] = [history[moved - 1]!, history[moved]!];
    if (before.process !== answer.process) history.splice(moved - 1, 2, answer, before);
    const reads = history.filter(({ f, type }) => f === 'read' && type === 'ok');
    if (reads.length > 1 && random.chance(0.2)) Object.assign(reads[0]!, { value: random.pick(reads).value });

    const operations = operationsOf(history).byKey.get('k') ?? [];
    yield { seed, history, operations, shape: shapeOf(operations)! };
  }
}

describe.each(Object.keys(WORKLOADS) as (keyof typeof WORKLOADS)[])('%s', (name) => {
  test('each path agrees with brute force', () => {
    const counts = { legal: 0, fast: 0 };
    for (const { seed, history, operations, shape } of cases(name, SEEDS)) {
      const isLegal = bruteForce(history);
      const expected = isLegal ? 'linearizable' : 'violated';
      const problem = problemOf(operations, shape);
      const fast = decideUnique(problem);
      expect([seed, search(problem, UNLIMITED), fast ?? expected]).toEqual([seed, expected, expected]);
      counts.legal += Number(isLegal);
      counts.fast += Number(fast !== undefined);
    }
    expect(counts.legal / SEEDS).toBeGreaterThan(0.2);
    expect(counts.legal / SEEDS).toBeLessThan(0.9);
    if (name.startsWith('unique')) expect(counts.fast / SEEDS).toBeGreaterThan(0.8);
  });

  test('the operations named are illegal together, and legal without any one of them', () => {
    for (const { seed, history, operations, shape } of cases(name, SEEDS / 4)) {
      if (bruteForce(history)) continue;
      const conflict = minimise(operations, shape, UNLIMITED);
      const lines = conflict.operations.map(({ line }) => line);
      const needless = lines.filter((_, index) => !bruteForce(history, lines.toSpliced(index, 1)));
      expect([seed, conflict.isMinimal, bruteForce(history, lines), needless]).toEqual([
        seed,
        true,
        false,
        [],
      ]);
    }
  });
});

test.each(['unique values', 'unique values, few reads', 'unique values, guessed'] as const)(
  'the paths agree with each other beyond the reach of brute force: %s',
  (name) => {
    const decisions = new Set();
    for (const { seed, operations, shape } of cases(name, SEEDS / 4, LARGER)) {
      const problem = problemOf(operations, shape);
      const fast = decideUnique(problem);
      if (fast) expect([seed, search(problem, UNLIMITED)]).toEqual([seed, fast]);
      decisions.add(fast);
    }
    expect([...decisions]).toEqual(expect.arrayContaining(['linearizable', 'violated']));
  },
);
