/** All the routes of one family that a peer could announce. A set of them is a decision diagram. */
import { groups } from 'd3-array';
import type { Family } from '../../model/bgp.ts';
import { getOrInsert } from '../../model/maps.ts';
import { CONSTANT_LEVEL, Diagrams, FALSE, TRUE, type Bdd } from './bdd.ts';
import { ASSUMPTIONS, type Answer, type Assumption, type Sample, type Theory } from './attributes/facts.ts';
import { AS_RECEIVED, type PathTest } from './attributes/path-tests.ts';
import { PATHS } from './attributes/paths.ts';
import { StepBudget, TooHard } from './too-hard.ts';
import { Trie } from './prefixes/trie.ts';

const MOST_CONTRADICTIONS = 2000;

interface Fact {
  readonly theory: Theory<unknown>;
  readonly question: unknown;
  readonly level: number;
}

type Literal = Fact & Answer<unknown>;

export class RouteSpace extends Diagrams {
  readonly trie: Trie;
  /** The prefixes of a set's routes, with any attributes. */
  readonly prefixesOf: (set: Bdd) => Bdd;
  readonly #facts = new Map<number, Fact>();
  readonly #levels = new Map<Theory<unknown>, Map<string, number>>();
  readonly #budget = new StepBudget();
  readonly #impossibleLeaves = new Set<Bdd>([FALSE]);

  /** Witnesses resemble `ordinary` where nothing else is asked for. */
  constructor(readonly ordinary: Sample) {
    super();
    this.trie = new Trie(this.family, this);
    this.prefixesOf = this.trie.leafMapper((leaf) => (this.#satisfy(leaf, ordinary) ? TRUE : FALSE));
  }

  get family(): Family {
    return this.ordinary.prefix.family;
  }

  get assumptions(): Assumption[] {
    return [...this.#facts.values()].flatMap(({ theory, question }) =>
      theory === ASSUMPTIONS ? [question as Assumption] : [],
    );
  }

  /** The routes for which the answer is yes. */
  ask<Question>(theory: Theory<Question>, question: Question): Bdd {
    const levels = getOrInsert(this.#levels, theory, () => new Map<string, number>());
    // A new fact is tested before the older ones, so adding it to a condition costs one node.
    const level = getOrInsert(levels, theory.key(question), () => CONSTANT_LEVEL - 1 - this.#facts.size);
    this.#facts.set(level, { theory, question, level });
    return this.node(level, TRUE, FALSE);
  }

  askOfPath(test: PathTest): Bdd {
    return this.ask(PATHS, { view: AS_RECEIVED, test });
  }

  has(set: Bdd, sample: Sample): boolean {
    let node = this.trie.leafAt(set, sample.prefix);
    for (let fact = this.#factAt(node); fact; fact = this.#factAt(node)) {
      node = this.given(node, fact.level, fact.theory.holds(fact.question, sample));
    }
    return node === TRUE;
  }

  /** A route of the set that is much like `near`, and meets the condition `onAttributes` too. */
  find(set: Bdd, near: Sample = this.ordinary, onAttributes: Bdd = TRUE): Sample | undefined {
    return this.trie.search(set, near.prefix, (leaf, prefix) =>
      this.#satisfy(this.and(leaf, onAttributes), { ...near, prefix }),
    );
  }

  /** The routes of the set if every assumption is false. */
  withoutAssumptions(set: Bdd): Bdd {
    if (!this.#levels.has(ASSUMPTIONS)) return set;
    const done = new Map([FALSE, TRUE].map((constant) => [constant, constant]));
    const restrict = (node: Bdd): Bdd => {
      const known = done.get(node);
      if (known !== undefined) return known;
      const level = this.level(node);
      const low = restrict(this.given(node, level, false));
      const isAssumption = this.#facts.get(level)?.theory === ASSUMPTIONS;
      const result = isAssumption ? low : this.node(level, restrict(this.given(node, level, true)), low);
      done.set(node, result);
      return result;
    };
    return restrict(set);
  }

  /** The conditions on attributes that put the route in the set, unusual ones first, less those that `granted` has too. */
  explain(set: Bdd, sample: Sample, granted: Bdd): string[] {
    const given = this.#walk(this.trie.leafAt(granted, sample.prefix), sample).map(({ level }) => level);
    const leaf = this.trie.leafAt(set, sample.prefix);
    const literals = this.#walk(leaf, sample);
    const suffices = (some: readonly Literal[]): boolean =>
      this.minus(this.#conjunction(some), leaf) === FALSE;
    const isOrdinary = ({ theory, question, holds }: Literal): number =>
      Number(theory.holds(question, this.ordinary) === holds);
    return minimal(literals, suffices)
      .filter(({ level }) => !given.includes(level))
      .sort((one, other) => isOrdinary(one) - isOrdinary(other) || other.level - one.level)
      .map((literal) => literal.theory.describe(literal));
  }

  #factAt(node: Bdd): Fact | undefined {
    return this.#facts.get(this.level(node));
  }

  /** Answers that lead from the leaf to TRUE, and differ from those of `near` only where they must. */
  #walk(leaf: Bdd, near: Sample): Literal[] {
    const literals: Literal[] = [];
    let node = leaf;
    for (let fact = this.#factAt(node); fact; fact = this.#factAt(node)) {
      const preferred = fact.theory.holds(fact.question, near);
      const holds = this.given(node, fact.level, preferred) === FALSE ? !preferred : preferred;
      literals.push({ ...fact, holds });
      node = this.given(node, fact.level, holds);
    }
    return literals;
  }

  #conjunction(literals: readonly Literal[]): Bdd {
    return literals
      .toSorted((one, other) => other.level - one.level)
      .reduce((rest, { level, holds }) => this.node(level, holds ? rest : FALSE, holds ? FALSE : rest), TRUE);
  }

  /** The diagram takes its facts to be independent. Each contradiction among them is cut out as it is met. */
  #satisfy(leaf: Bdd, near: Sample): Sample | undefined {
    if (this.#impossibleLeaves.has(leaf)) return undefined;
    for (let left = leaf, tries = 0; left !== FALSE; tries++) {
      if (tries === MOST_CONTRADICTIONS) throw new TooHard('too many of its tests contradict each other');
      const outcome = this.#realise(this.#walk(left, near), near);
      if ('sample' in outcome) return outcome.sample;
      left = this.minus(left, this.#conjunction(outcome.contradiction));
    }
    this.#impossibleLeaves.add(leaf);
    return undefined;
  }

  #realise(literals: readonly Literal[], near: Sample): { sample: Sample } | { contradiction: Literal[] } {
    let sample = near;
    for (const [theory, answers] of groups(literals, (literal) => literal.theory)) {
      if (answers.every(({ question, holds }) => theory.holds(question, sample) === holds)) continue;
      const changed = theory.satisfy(answers, sample, this.#budget);
      if (!changed) {
        return { contradiction: minimal(answers, (some) => this.#contradict(theory, some, near)) };
      }
      sample = changed;
    }
    return { sample };
  }

  #contradict(theory: Theory<unknown>, answers: readonly Literal[], near: Sample): boolean {
    try {
      return !theory.satisfy(answers, near, this.#budget);
    } catch (error) {
      if (error instanceof TooHard) return false;
      throw error;
    }
  }
}

/** A part of `items` that suffices, and from which none can be left out. More items must never suffice less. */
function minimal<Item>(items: readonly Item[], suffices: (some: readonly Item[]) => boolean): Item[] {
  const needed = (kept: readonly Item[], candidates: readonly Item[]): Item[] => {
    if (suffices(kept)) return [];
    if (candidates.length <= 1) return [...candidates];
    const half = candidates.length >> 1;
    const [front, back] = [candidates.slice(0, half), candidates.slice(half)];
    const ofBack = needed([...kept, ...front], back);
    return [...needed([...kept, ...ofBack], front), ...ofBack];
  };
  return needed([], items);
}
