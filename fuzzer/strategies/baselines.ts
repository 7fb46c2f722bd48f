/** The three searches that the paper measures its own against. */
import type { Sequence, Trigger } from '../../model/sequence/sequence.ts';
import { RANDOM_SEEDS } from './conan.ts';
import { MOST_FAULTS_IN_A_STEP, type Generator } from '../generator.ts';
import { applicableOperators, mutate } from './operators.ts';
import type { Candidate, Outcome, Search } from '../search.ts';

export function randomSearch(generator: Generator): Search {
  return { propose: () => ({ sequence: generator.sequence() }), learn() {} };
}

/** The paper's search, with seeds and operators taken at random. With nothing to tell mutants apart, it keeps all. */
export class NoFeedbackSearch implements Search {
  readonly #seeds: { readonly round: number; readonly sequence: Sequence }[] = [];

  constructor(private readonly generator: Generator) {}

  propose(): Candidate {
    const { generator } = this;
    if (this.#seeds.length < RANDOM_SEEDS) return { sequence: generator.sequence() };
    const { round, sequence } = generator.random.pick(this.#seeds);
    const operator = generator.random.pick(applicableOperators(sequence, generator));
    return { sequence: mutate(sequence, operator, generator), operator, parent: round };
  }

  learn({ sequence }: Candidate, { round }: Outcome): void {
    this.#seeds.push({ round, sequence });
  }
}

/** Every trigger with every fault, then with every two faults, and so on. The faults' settings are drawn. */
export class BruteForceSearch implements Search {
  readonly #combinations = this.#enumerate();
  #proposed = 0;
  #learned = 0;

  constructor(private readonly generator: Generator) {}

  propose(): Candidate {
    const { generator } = this;
    for (; this.#proposed < this.#learned; this.#proposed++) this.#combinations.next();
    this.#proposed++;
    const [when, kinds] = this.#combinations.next().value;
    const inject = kinds.map((kind) => generator.fault(when, kind));
    return { sequence: generator.withReleases([{ when, times: 1, inject }]) };
  }

  learn(): void {
    this.#learned++;
  }

  *#enumerate(): Iterator<[Trigger, string[]], never> {
    for (let count = 1; ; count = (count % MOST_FAULTS_IN_A_STEP) + 1) {
      for (const when of this.generator.triggers()) {
        for (const kinds of tuplesOf(this.generator.kindsAt(when), count)) yield [when, kinds];
      }
    }
  }
}

function tuplesOf<Item>(items: readonly Item[], length: number): Item[][] {
  if (length === 0) return [[]];
  return tuplesOf(items, length - 1).flatMap((start) => items.map((item) => [...start, item]));
}
