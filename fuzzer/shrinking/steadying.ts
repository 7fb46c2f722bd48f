/** Looks among the episodes of a failed round, and variants of them, for one that fails in nearly every round. */
import { least, sum } from 'd3-array';
import type { Random } from '../../model/random.ts';
import { endsEpisode } from '../../model/sequence/episodes.ts';
import { best } from '../best.ts';
import { draftOf, recipeOf, type Draft } from './draft.ts';
import { chanceOfAMiss, withMorePasses } from './passes.ts';
import { keyOf, type Trials } from './trials.ts';

/** A draft is steady if it shows this often in a row. Among many variants, one would do with fewer by luck. */
export const STEADY_HITS = { original: 4, variant: 10 };

/** A round's start and its verdict cost about as much as this many passes. */
const PASSES_OF_A_VARIANT = 3;

/** For each cluster: the rounds after which it gives up with no hit, and with some. */
const MOST_ROUNDS = { unseen: 10, seen: 30 };

/** Of the time for shrinking, unless no draft is good enough by then: the rate comes before the length. */
const SHARE_OF_THE_TIME = 0.35;

/** With all the passes that it can have. */
const GOOD_ENOUGH_RATE = 0.8;

export interface Steadying {
  /** The likeliest first. */
  readonly originals: readonly Draft[];
  readonly trials: Trials;
  readonly random: Random;
  vary(draft: Draft): Draft;
  /** The share of the time that is gone. */
  spent(): number;
}

interface Contender {
  readonly draft: Draft;
  readonly hitsNeeded: number;
  started: number;
}

export class Steadier {
  readonly #contenders = new Map<string, Contender>();

  constructor(private readonly job: Steadying) {}

  /** Nothing if the failure never came back. */
  async run(): Promise<Draft | undefined> {
    await this.job.trials.runUntil(
      () => this.#steady !== undefined,
      () => {
        if (!this.#wantsRound) return undefined;
        const contender = this.#next();
        contender.started++;
        return contender.draft;
      },
    );
    return this.#steady?.draft ?? this.#likeliestWithPasses()?.draft;
  }

  get #wantsRound(): boolean {
    const { trials } = this.job;
    const isSeen = this.#seen.length > 0;
    const isLate =
      this.job.spent() > SHARE_OF_THE_TIME && (this.#likeliestWithPasses()?.rate ?? 0) >= GOOD_ENOUGH_RATE;
    const mostRounds = trials.width * (isSeen ? MOST_ROUNDS.seen : MOST_ROUNDS.unseen);
    const rounds = sum(this.#contenders.values(), ({ started }) => started);
    return !isLate && rounds < mostRounds;
  }

  get #seen(): Contender[] {
    return [...this.#contenders.values()].filter(({ draft }) => this.job.trials.tallyOf(draft).hits > 0);
  }

  get #steady(): Contender | undefined {
    return this.#seen.find(({ draft, hitsNeeded }) => this.job.trials.isSteady(draft, hitsNeeded));
  }

  #next(): Contender {
    const { originals, trials, random } = this.job;
    const flawless = this.#seen.find(
      ({ draft, started, hitsNeeded }) => trials.tallyOf(draft).misses === 0 && started < hitsNeeded,
    );
    if (flawless) return flawless;
    const untried = originals.find((draft) => !this.#contenders.has(keyOf(draft)));
    if (untried) return this.#enter(untried, STEADY_HITS.original);
    const parent = this.#parent();
    const longer = { ...parent, repeat: Math.max(parent.repeat, PASSES_OF_A_VARIANT) };
    return this.#enter(random.chance(0.7) ? this.job.vary(longer) : longer, STEADY_HITS.variant);
  }

  /** Those that have shown, and of them the single episodes if there are any: passes repeat only the last episode. */
  get #promising(): Contender[] {
    const single = this.#seen.filter(({ draft }) => isOneEpisode(draft));
    return single.length > 0 ? single : this.#seen;
  }

  /** By Thompson sampling among those that have shown. Until a single episode has, mostly the likeliest original. */
  #parent(): Draft {
    const { originals, trials, random } = this.job;
    const promising = this.#promising;
    const isSettled = promising.some(
      ({ draft }) => isOneEpisode(draft) || random.chance(0.3 / promising.length),
    );
    if (!isSettled) return random.pick(random.chance(0.6) ? originals.slice(0, 1) : originals);
    return best(promising, ({ draft }) => {
      const { hits, misses } = trials.tallyOf(draft);
      return random.beta(hits, misses + 1);
    }).draft;
  }

  #enter(draft: Draft, hitsNeeded: number): Contender {
    const contender = this.#contenders.get(keyOf(draft)) ?? { draft, hitsNeeded, started: 0 };
    this.#contenders.set(keyOf(draft), contender);
    return contender;
  }

  /** What is not steady is made so by more passes. The rate is an estimate. */
  #likeliestWithPasses(): { draft: Draft; rate: number } | undefined {
    const { trials } = this.job;
    const missOfAPass = ({ draft }: Contender): number => chanceOfAMiss(trials.tallyOf(draft), draft.repeat);
    const likeliest = least(this.#promising, missOfAPass);
    if (!likeliest) return undefined;
    const longer = withMorePasses(recipeOf(likeliest.draft), trials.tallyOf(likeliest.draft), 'trial');
    const draft = longer ? draftOf(longer) : likeliest.draft;
    return { draft, rate: 1 - missOfAPass(likeliest) ** draft.repeat };
  }
}

function isOneEpisode({ steps }: Draft): boolean {
  return !steps.some((step) => step && endsEpisode(step));
}
