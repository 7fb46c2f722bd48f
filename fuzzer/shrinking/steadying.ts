/** Looks among the episodes of a failed round, and variants of them, for one that fails in nearly every round. */
import { greatest, sum } from 'd3-array';
import type { Random } from '../../model/random.ts';
import { endsEpisode } from '../../model/sequence/episodes.ts';
import { best } from '../best.ts';
import type { Draft } from './draft.ts';
import { chanceOfAMiss, withMorePasses, withPasses } from './passes.ts';
import { keyOf, type Trials } from './trials.ts';

/** A draft is steady if it shows this often in a row. Among many variants, one would do with fewer by luck. */
export const STEADY_HITS = { original: 4, variant: 10 };

/** Most first hits are luck, so a draft's rounds grow by this factor while it has no miss. */
const ROUNDS_A_HIT = 4;

/** A round's start and its verdict cost about as much as this many passes. */
const PASSES_OF_A_VARIANT = 3;

/** For each cluster: the rounds after which it gives up with no hit, and with some. */
const MOST_ROUNDS = { unseen: 10, seen: 30 };

/** Of the time for shrinking, unless no draft is good enough by then: the rate comes before the length. */
const SHARE_OF_THE_TIME = 0.2;

/** The rate is that with all the passes that a trial can have. From fewer hits, the best of many drafts flatters. */
const GOOD_ENOUGH = { rate: 0.7, hits: 4 };

/** A variant is likelier to lose the cause than to widen the race, so what has not shown yet is mostly run as it is. */
const CHANCES_TO_VARY = { seen: 0.7, unseen: 0.3 };

export interface Steadying {
  /** The likeliest first. */
  readonly originals: readonly Draft[];
  readonly trials: Trials;
  readonly random: Random;
  vary(draft: Draft): Draft;
  /** The share of the time that is gone. */
  spent(): number;
}

export interface Steadied {
  readonly tried: Draft;
  /** The same, with the passes that it needs to show in most rounds. */
  readonly steady: Draft;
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
  async run(): Promise<Steadied | undefined> {
    await this.job.trials.runUntil(
      () => this.#steady !== undefined,
      () => {
        if (!this.#wantsRound) return undefined;
        const contender = this.#next();
        contender.started++;
        return contender.draft;
      },
    );
    const draft = this.#steady?.draft;
    return draft ? { tried: draft, steady: draft } : this.#likeliestWithPasses();
  }

  get #wantsRound(): boolean {
    const { trials } = this.job;
    const isSeen = this.#seen.length > 0;
    const isLate = this.job.spent() > SHARE_OF_THE_TIME && this.#isGoodEnough;
    const mostRounds = trials.width * (isSeen ? MOST_ROUNDS.seen : MOST_ROUNDS.unseen);
    const rounds = sum(this.#contenders.values(), ({ started }) => started);
    return !isLate && rounds < mostRounds;
  }

  get #isGoodEnough(): boolean {
    const likeliest = this.#likeliestWithPasses();
    if (!likeliest) return false;
    const { tried, steady } = likeliest;
    const tally = this.job.trials.tallyOf(tried);
    const rate = 1 - chanceOfAMiss(tally) ** (steady.repeat / tried.repeat);
    return rate >= GOOD_ENOUGH.rate && tally.hits >= GOOD_ENOUGH.hits;
  }

  get #seen(): Contender[] {
    return [...this.#contenders.values()].filter(({ draft }) => this.job.trials.tallyOf(draft).hits > 0);
  }

  get #steady(): Contender | undefined {
    return this.#seen.find(({ draft, hitsNeeded }) => this.job.trials.isSteady(draft, hitsNeeded));
  }

  #next(): Contender {
    const { originals, trials, random } = this.job;
    const flawless = this.#seen.find(({ draft, started, hitsNeeded }) => {
      const { hits, misses } = trials.tallyOf(draft);
      return misses === 0 && started < Math.min(hitsNeeded, ROUNDS_A_HIT * hits);
    });
    if (flawless) return flawless;
    const untried = originals.find((draft) => !this.#contenders.has(keyOf(draft)));
    if (untried) return this.#enter(untried, STEADY_HITS.original);
    const seen = this.#pickSeen();
    const parent = seen ?? this.#pickOriginal();
    const longer = withPasses(parent, Math.max(parent.repeat, PASSES_OF_A_VARIANT));
    const varies = random.chance(CHANCES_TO_VARY[seen ? 'seen' : 'unseen']);
    return this.#enter(varies ? this.job.vary(longer) : longer, STEADY_HITS.variant);
  }

  /** By Thompson sampling. Mostly none until a single episode has shown. */
  #pickSeen(): Draft | undefined {
    const { trials, random } = this.job;
    const seen = this.#seen;
    if (!seen.some(({ draft }) => isOneEpisode(draft) || random.chance(0.3 / seen.length))) return undefined;
    return best(seen, ({ draft }) => {
      const { hits, misses, durationMs } = trials.tallyOf(draft);
      return worthOf(draft, random.beta(misses + 1, hits), durationMs);
    }).draft;
  }

  /** The likeliest gets a quarter of the rounds. Of the rest, each gets about as much time as another. */
  #pickOriginal(): Draft {
    const { originals, random } = this.job;
    const among = random.chance(0.25) ? originals.slice(0, 1) : originals;
    return best(among, (draft) => Math.log(random.fraction()) * lengthOf(draft));
  }

  #enter(draft: Draft, hitsNeeded: number): Contender {
    const contender = this.#contenders.get(keyOf(draft)) ?? { draft, hitsNeeded, started: 0 };
    this.#contenders.set(keyOf(draft), contender);
    return contender;
  }

  /** What is not steady is made so by more passes. */
  #likeliestWithPasses(): Steadied | undefined {
    const { trials } = this.job;
    const tried = greatest(this.#seen, ({ draft }) => {
      const tally = trials.tallyOf(draft);
      return worthOf(draft, chanceOfAMiss(tally), tally.durationMs);
    })?.draft;
    return tried && { tried, steady: withMorePasses(tried, trials.tallyOf(tried), 'trial') ?? tried };
  }
}

/**
 * Its hits for the time that it takes, since passes fill whatever time a round may have. So few rounds tell little, and
 * most steps are needless, so the shorter draft has the benefit of the doubt.
 */
function worthOf(draft: Draft, chanceOfAMiss: number, durationMs: number): number {
  return -Math.log(chanceOfAMiss) / durationMs / lengthOf(draft);
}

function lengthOf({ steps }: Draft): number {
  return Math.max(steps.filter(Boolean).length, 1);
}

function isOneEpisode({ steps }: Draft): boolean {
  return !steps.some((step) => step && endsEpisode(step));
}
