/**
 * Makes a steady draft smaller. Some clusters probe one edit each, while others confirm together the edits that did no
 * harm. Neither waits for the other.
 */
import { max, sort } from 'd3-array';
import { getOrInsert } from '../../model/maps.ts';
import type { Draft, Edit } from './draft.ts';
import { keyOf, type Goal, type Trials } from './trials.ts';

/** One lucky round must not trade a sequence that nearly always fails for one that hardly ever does. */
const HITS_NEEDED = 4;
const MOST_MISSES = 10;

/**
 * A harmful edit that is tried often enough gets its lucky rounds too, so each refusal adds to the hits that it needs.
 * Once a draft was kept despite a miss, every edit needs the most, or small losses would add up.
 */
const FURTHER_HITS = { aRefusal: 2, most: 6 };

export interface Reducing {
  readonly trials: Trials;
  /** Those that gain most come first. */
  editsOf(draft: Draft): Edit[];
  edit(draft: Draft, edits: readonly Edit[]): Draft;
  onBetter(draft: Draft): void;
}

/** An edit and what is known of it, which outlives the draft on which it was learned. */
interface Option {
  readonly edit: Edit;
  /** The draft in which it is tried alone, and the best one when that began. */
  probe?: { readonly draft: Draft; readonly base: Draft };
  /** Shared with the edits that differ from it only in their numbers, as they do once a time has been halved. */
  readonly refusals: { count: number };
  /** One fault's going can free a step, so a refusal holds for that draft only. */
  refusedOn?: Draft;
}

interface Challenger {
  readonly draft: Draft;
  readonly options: readonly Option[];
}

export class Reducer {
  readonly #known = new Map<string, Option>();
  readonly #refusals = new Map<string, Option['refusals']>();
  #best: Draft;
  #hasKeptAMiss = false;
  /** Those that change the best draft. */
  #options: readonly Option[];
  /** The boldest first. */
  #challengers: readonly Challenger[] = [];

  constructor(
    private readonly steady: Draft,
    private readonly job: Reducing,
  ) {
    this.#best = steady;
    this.#options = this.#optionsNow();
  }

  run(): Promise<void> {
    const isMinimal = (): boolean => {
      this.#takeStock();
      return this.#open.length === 0;
    };
    return this.job.trials.runUntil(isMinimal, () => this.#nextChallenger() ?? this.#nextProbe());
  }

  get #open(): Option[] {
    return this.#options.filter(({ refusedOn }) => refusedOn !== this.#best);
  }

  /** Draws all that follows from the rounds that have ended. */
  #takeStock(): void {
    for (let hasChanged = true; hasChanged;) {
      if (this.#challengers.length === 0) {
        for (const option of this.#open) {
          option.probe ??= { draft: this.#bestWith([option.edit.probe ?? option.edit]), base: this.#best };
        }
        this.#challengers = this.#newChallengers();
      }
      const harmful = this.#open.filter((option) => this.#isHarmless(option) === false);
      for (const option of harmful) refuse(option, option.probe?.base);
      hasChanged = this.#judgeBoldest() || harmful.length > 0;
    }
  }

  /** False while its rounds leave it undecided. */
  #judgeBoldest(): boolean {
    const [boldest, ...others] = this.#challengers;
    const hasWon = boldest && this.job.trials.hasMet(boldest.draft, this.#goalOf(boldest));
    if (!boldest || hasWon === undefined) return false;
    this.#challengers = hasWon ? [] : others;
    for (const option of boldest.options) {
      if (!hasWon && others.length === 0) refuse(option, this.#best);
      else option.probe = undefined;
    }
    if (hasWon) this.#take(boldest.draft);
    return true;
  }

  #take(draft: Draft): void {
    const { trials } = this.job;
    for (const option of this.#known.values()) {
      const isRunning = option.probe && trials.runningOf(option.probe.draft) > 0;
      if (!isRunning && !this.#isHarmless(option)) option.probe = undefined;
    }
    this.#best = draft;
    this.#hasKeptAMiss ||= trials.tallyOf(draft).misses > 0;
    this.#options = this.#optionsNow();
    this.job.onBetter(draft);
  }

  /** Edits that do no harm alone may do so together, so the first is also confirmed alone. */
  #newChallengers(): Challenger[] {
    const all: Option[] = [];
    for (const option of this.#open) {
      if (this.#isHarmless(option) && !all.some(({ edit }) => overlap(edit, option.edit))) all.push(option);
    }
    const sets = all.length > 1 ? [all, all.slice(0, 1)] : all.map((option) => [option]);
    return sets.map((options) => ({ options, draft: this.#bestWith(options.map(({ edit }) => edit)) }));
  }

  #nextChallenger(): Draft | undefined {
    return this.#challengers.find((each) => this.job.trials.lacksRound(each.draft, this.#goalOf(each)))
      ?.draft;
  }

  #nextProbe(): Draft | undefined {
    return sort(this.#open, ({ refusals }) => refusals.count)
      .flatMap(({ probe }) => probe?.draft ?? [])
      .find((draft) => this.job.trials.lacksRound(draft, this.#probeGoal));
  }

  #isHarmless({ probe }: Option): boolean | undefined {
    return probe && this.job.trials.hasMet(probe.draft, this.#probeGoal);
  }

  get #probeGoal(): Goal {
    return { hits: 1, misses: this.#missesAllowed - 1 };
  }

  #goalOf({ options }: Challenger): Goal {
    const refusals = max(options, ({ refusals }) => refusals.count) ?? 0;
    const { aRefusal, most } = FURTHER_HITS;
    const further = this.#hasKeptAMiss ? most : Math.min(aRefusal * refusals, most);
    return { hits: HITS_NEEDED + further, misses: this.#missesAllowed };
  }

  /** About twice as often as the steady draft has missed. Were it the best one, each loss would allow a greater one. */
  get #missesAllowed(): number {
    const { hits, misses } = this.job.trials.tallyOf(this.steady);
    return Math.min(2 + Math.floor((2 * HITS_NEEDED * misses) / (hits + 1)), MOST_MISSES);
  }

  #optionsNow(): Option[] {
    const edits = this.job
      .editsOf(this.#best)
      .filter((edit) => keyOf(this.#bestWith([edit])) !== keyOf(this.#best));
    return [...new Set(edits.map((edit) => this.#optionOf(edit)))];
  }

  #optionOf(edit: Edit): Option {
    const gist = JSON.stringify(edit, (_, value: unknown) => (typeof value === 'number' ? 0 : value));
    const refusals = getOrInsert(this.#refusals, gist, () => ({ count: 0 }));
    return getOrInsert(this.#known, JSON.stringify(edit), () => ({ edit, refusals }));
  }

  #bestWith(edits: readonly Edit[]): Draft {
    return this.job.edit(this.#best, edits);
  }
}

function refuse(option: Option, base: Draft | undefined): void {
  option.probe = undefined;
  option.refusals.count++;
  option.refusedOn = base;
}

function overlap(one: Edit, other: Edit): boolean {
  const partsOf = ({ steps = {}, workload }: Edit): string[] =>
    workload ? ['workload'] : Object.keys(steps);
  return partsOf(one).some((part) => partsOf(other).includes(part));
}
