/** The default search: it builds rounds from motifs, prefers untried pairs of choices, and mutates what reached new states. */
import { MIX_SIGN } from '../../workloads/names.ts';
import { best } from '../best.ts';
import type { Flow } from '../coverage.ts';
import type { Generator } from '../generator.ts';
import type { Random } from '../../model/random.ts';
import type { Candidate, Outcome, Search } from '../search.ts';
import { ThompsonSampler } from '../strategies/thompson.ts';
import { FileHabits } from './file-habits.ts';
import type { SteadyFlow } from './motif.ts';
import { MUTATIONS, randomMotifs, type Draft } from './mutations.ts';
import { canGrowInto, episodesOf, FULL_ROUND_STEPS, isFair } from './episodes.ts';
import { expand, REST, type Scenario, type ExpandedScenario } from './scenario.ts';
import { scalesOf } from './scales.ts';
import { PairCoverage } from './pair-coverage.ts';

/** What the search does beyond drawing motifs at random. `bench/search` turns each off to measure its worth. */
export type Heuristic =
  'novelty' | 'variety' | 'survey' | 'absolute-times' | 'mixes' | 'aversion' | 'episodes';

export interface MotifOptions {
  readonly workloads: readonly string[];
  /** Those that can run at once in one round. */
  readonly mixable: readonly string[];
  readonly hasClients: boolean;
  /** The longest timer in the transport that does not scale with the cluster's timeouts. */
  readonly fixedTimerMs: number;
  readonly without?: readonly Heuristic[];
}

const OPERATORS = ['fresh', ...Object.keys(MUTATIONS)];

/** An upper bound. A defect that needs one step shows no new state before it is hit, so mutants do not lead to it. */
const MUTANT_CHANCE = 0.5;

/** Each round is the most novel of this many. */
const VARIANTS = 6;
const MOST_DRAFTS = 50;
const MOST_IN_A_MIX = 3;
const RECENT_ROUNDS = 10;

/** A round that failed counts as this many, since rounds like it would mostly fail in the same way. */
const WEIGHT_OF_A_FAILURE = 5;

/** What every Raft sends, for when nothing better is known. */
const USUAL_TRAFFIC: readonly Flow[] = [
  { from: 'leader', message: 'append', perSecond: 200 },
  { from: 'follower', message: 'append-reply', perSecond: 200 },
];

const UNREAD_TRAFFIC: readonly SteadyFlow[] = USUAL_TRAFFIC.map(({ from, perSecond }) => ({
  from,
  perSecond,
  inOrder: true,
}));

interface Seed extends Scenario {
  readonly round: number;
  /** Halved by each of its mutants. */
  worth: number;
}

export class MotifSearch implements Search {
  readonly takesSurveys = true;
  readonly #random: Random;
  readonly #operators: ThompsonSampler<string>;
  readonly #pairs = new PairCoverage();
  readonly #seeds: Seed[] = [];
  readonly #trafficOf = new Map<string, readonly Flow[]>();
  readonly #unsurveyed: Set<string>;
  readonly #fileHabits = new FileHabits();
  #hasSnapshots = false;
  #gains: number[] = [];

  constructor(
    private readonly generator: Generator,
    private readonly options: MotifOptions,
  ) {
    this.#random = generator.random;
    this.#operators = new ThompsonSampler(generator.random);
    this.#unsurveyed = new Set(this.#uses('survey') ? options.workloads : []);
  }

  propose(): Candidate {
    const [workload] = this.#unsurveyed;
    if (workload !== undefined) {
      this.#unsurveyed.delete(workload);
      return { sequence: [], workload, operator: 'survey' };
    }
    const mayMutate =
      this.#seeds.length > 0 && !this.generator.space.lacksRoles && this.#random.chance(MUTANT_CHANCE);
    const operator = mayMutate ? this.#operators.choose(OPERATORS) : 'fresh';
    const mutate = MUTATIONS[operator];
    if (mutate) {
      const seed = this.#selectSeed();
      const episode = { ...seed, motifs: this.#random.pick(episodesOf(seed.motifs)) };
      const mutant = this.#mostNovel(() => mutate(episode, this.#random));
      if (mutant) return { ...this.#filled(mutant), operator, parent: seed.round };
    }
    const fresh = this.#mostNovel(() => ({ motifs: this.#motifs() }));
    return { ...(fresh ? this.#filled(fresh) : { sequence: this.generator.sequence() }), operator: 'fresh' };
  }

  learn({ workload = '', motifs, operator = '', parent }: Candidate, outcome: Outcome): void {
    const { round, fired, isJudged, newStates, hasFailed, traffic, stateChanges, durationMs } = outcome;
    if (operator === 'survey') this.#unsurveyed.delete(workload);
    if (traffic && isJudged) this.#trafficOf.set(workload, traffic);
    if (stateChanges.snapshot) this.#hasSnapshots = true;
    if (!motifs) return;

    // Where a step never fired, a later motif may not have had its turn.
    for (const { occasion } of fired.every(Boolean) ? motifs : motifs.slice(0, 1)) {
      if (isJudged && typeof occasion === 'string') {
        this.#fileHabits.learn(occasion, Object.keys(stateChanges));
      }
    }

    const isAverse = hasFailed && this.#uses('aversion');
    this.#pairs.add({ workload, motifs }, isAverse ? WEIGHT_OF_A_FAILURE : 1);
    for (const seed of this.#seeds) {
      if (seed.round === parent) seed.worth /= isAverse ? WEIGHT_OF_A_FAILURE : 2;
    }
    if (!isJudged || !this.#uses('novelty')) return;
    const worth = this.#worthOf(newStates / durationMs);
    const isValuable = worth > 1 && !isAverse;
    this.#operators.reward(operator, isValuable);
    if (isValuable) this.#seeds.push({ workload, motifs, round, worth });
  }

  /** A round's rate of new states, over the mean of recent rounds. Older ones are left out, since new states grow rare. */
  #worthOf(gain: number): number {
    this.#gains = [...this.#gains, gain].slice(-RECENT_ROUNDS);
    return gain && (gain * this.#gains.length) / this.#gains.reduce((sum, each) => sum + each);
  }

  #selectSeed(): Seed {
    return best(this.#seeds, ({ worth }) => worth * this.#random.fraction());
  }

  /** Adds episodes to a short round, since its start, its last operations and its verdict cost more than a few faults. */
  #filled(first: ExpandedScenario): ExpandedScenario {
    const { space } = this.generator;
    if (!this.#uses('episodes') || space.lacksRoles) return first;
    let round = first;
    while (round.sequence.length < FULL_ROUND_STEPS && isFair(round.sequence, space)) {
      const { workload, motifs } = round;
      const longer = this.#mostNovel(
        () => ({ workload, motifs: [...motifs, REST, ...this.#motifs()] }),
        (variant) => canGrowInto(round, variant, space),
      );
      if (!longer) break;
      round = longer;
    }
    return round;
  }

  /** Draws drafts until this cluster allows one, and makes its open choices in the way that has been tried least. */
  #mostNovel(
    drawDraft: () => Draft,
    isFit: (variant: ExpandedScenario) => boolean = () => true,
  ): ExpandedScenario | undefined {
    for (let drafts = 0; drafts < MOST_DRAFTS; drafts++) {
      const draft = drawDraft();
      const length = this.#uses('variety') ? VARIANTS : 1;
      const variants = Array.from({ length }, () => this.#expand(draft) ?? [])
        .flat()
        .filter(isFit);
      if (variants.length > 0) return best(variants, (variant) => this.#pairs.noveltyOf(variant));
    }
    return undefined;
  }

  #expand({ workload = this.#workload(), motifs }: Draft): ExpandedScenario | undefined {
    const { generator, options } = this;
    const { space } = generator;
    const context = {
      space,
      random: this.#random,
      traffic: this.#trafficUnder(workload),
      hasClients: options.hasClients,
      hasSnapshots: this.#hasSnapshots,
      fileHabits: this.#fileHabits,
      scales: scalesOf(space.timeouts, this.#uses('absolute-times') ? options.fixedTimerMs : undefined),
      openHolds: [],
    };
    return expand({ workload, motifs }, context, generator);
  }

  #motifs(): Scenario['motifs'] {
    // The other motifs are about roles.
    return this.generator.space.lacksRoles ? [{ motif: 'loose' }] : randomMotifs(this.#random);
  }

  /** Workloads that run at once put all their oracles to work on one set of faults. */
  #workload(): string {
    const { workloads, mixable } = this.options;
    const first = this.#random.pick(workloads);
    if (!mixable.includes(first) || !this.#uses('mixes')) return first;
    const mix = new Set([first]);
    while (mix.size < Math.min(MOST_IN_A_MIX, mixable.length)) mix.add(this.#random.pick(mixable));
    return mixable.filter((name) => mix.has(name)).join(MIX_SIGN);
  }

  /** Each flow of any workload in the mix, at its mean rate. */
  #trafficUnder(workload: string): readonly SteadyFlow[] {
    if (this.generator.space.isBlind) return UNREAD_TRAFFIC;
    const surveys = workload.split(MIX_SIGN).map((name) => this.#trafficOf.get(name) ?? []);
    const flows = new Map<string, Flow>();
    for (const flow of surveys.flat()) {
      const key = `${flow.from} ${flow.message}`;
      flows.set(key, {
        ...flow,
        perSecond: (flows.get(key)?.perSecond ?? 0) + flow.perSecond / surveys.length,
      });
    }
    const known = [...flows.values()];
    return known.some(({ message }) => /append|heartbeat/.test(message)) ? known : USUAL_TRAFFIC;
  }

  #uses(heuristic: Heuristic): boolean {
    return !this.options.without?.includes(heuristic);
  }
}
