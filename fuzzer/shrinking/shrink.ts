/**
 * Turns a failed round into a reproducer: it finds the episode that failed, makes that fail in nearly every round, and
 * only then makes it smaller, since a failure that comes and goes cannot tell a needless step from a needed one.
 */
import type { FaultDescriptor } from '../../faults/descriptor.ts';
import { FAULTS } from '../../faults/index.ts';
import type { Random } from '../../model/random.ts';
import { faultsIn, type Sequence, type Transport } from '../../model/sequence/sequence.ts';
import { draftOf, edited, pruned, recipeOf, type Draft, type Recipe } from './draft.ts';
import { originalsOf } from './originals.ts';
import { withMorePasses, withPasses } from './passes.ts';
import { Reducer } from './reducing.ts';
import { isWritable, reductionsOf } from './reductions.ts';
import { Steadier, STEADY_HITS } from './steadying.ts';
import { keyOf, Trials, type Rounds } from './trials.ts';
import { variantOf } from './widenings.ts';

export interface Shrinking extends Rounds {
  readonly transport: Transport;
  /** The built-in faults if absent. */
  readonly descriptors?: readonly FaultDescriptor[];
  /** Leaving out one step can leave another without the name that it uses. */
  isWellFormed(sequence: Sequence): boolean;
  readonly random: Random;
  /** Whether steps can make client operations on the leader, and those could show the failure. */
  readonly mayOperate: boolean;
  /** The last step that had fired when the failure showed. */
  readonly shownByStep?: number;
  /** The share of the time that is gone. */
  spent(): number;
  onBetter?(recipe: Recipe): void;
}

export interface Shrunk extends Recipe {
  /** `minimal` if every reduction was tried, `stopped` if the rounds ran out first, `unseen` if it never failed. */
  readonly outcome: 'minimal' | 'stopped' | 'unseen';
}

export function shrink(original: Recipe, shrinking: Shrinking): Promise<Shrunk> {
  return new Shrinker(original, shrinking).run();
}

class Shrinker {
  readonly #trials: Trials;
  readonly #descriptors: readonly FaultDescriptor[];
  #best: Draft;

  constructor(
    private readonly original: Recipe,
    private readonly shrinking: Shrinking,
  ) {
    this.#trials = new Trials(shrinking);
    this.#descriptors = shrinking.descriptors ?? FAULTS;
    this.#best = draftOf(original);
  }

  async run(): Promise<Shrunk> {
    const [trials, { shrinking }] = [this.#trials, this];
    const found = await new Steadier({
      originals: this.#originals(),
      trials,
      random: shrinking.random,
      vary: (draft) => this.#variantOf(draft),
      spent: () => shrinking.spent(),
    }).run();
    if (!found) return { ...this.original, outcome: trials.isStopped ? 'stopped' : 'unseen' };
    const { steady, tried } = found;
    this.#take(steady);
    await new Reducer(steady, {
      trials,
      editsOf: (draft) => reductionsOf(draft, shrinking.transport, this.#descriptors),
      edit: (draft, edits) => this.#mended(edited(draft, edits)) ?? draft,
      onBetter: (draft) => this.#take(draft),
    }).run();
    const outcome = trials.isStopped ? 'stopped' : 'minimal';
    if (this.#best.repeat > 1) await this.#settlePasses(tried);
    await trials.allEnded();
    return { ...recipeOf(this.#best), outcome };
  }

  /**
   * What needs more than one pass is a race, and may be rarer on another machine. So it gets passes to spare. If no
   * round was left for the best draft, they are reckoned from the one that was `tried` with fewer.
   */
  async #settlePasses(tried: Draft): Promise<void> {
    const trials = this.#trials;
    const once = withPasses(this.#best, 1);
    if (await trials.meets(once, { hits: STEADY_HITS.variant, misses: 1 })) return this.#take(once);
    const known = trials.tallyOf(this.#best).hits > 0 ? this.#best : tried;
    const longer = withMorePasses(known, trials.tallyOf(known), 'result');
    if (longer) this.#take(longer);
  }

  #originals(): Draft[] {
    const drafts = originalsOf(this.original.sequence, this.shrinking.shownByStep).map((sequence) =>
      this.#pruned(draftOf({ ...this.original, sequence })),
    );
    return [...new Map(drafts.map((draft) => [keyOf(draft), draft])).values()];
  }

  #variantOf(draft: Draft): Draft {
    const { random, mayOperate } = this.shrinking;
    return this.#mended(variantOf(draft, random, mayOperate)) ?? draft;
  }

  /** Nothing if no file could hold it. */
  #mended(changed: Draft): Draft | undefined {
    const draft = this.#pruned(changed);
    const faults = faultsIn(recipeOf(draft).sequence);
    return faults.every((fault) => isWritable(fault, this.#descriptors)) ? draft : undefined;
  }

  #pruned(draft: Draft): Draft {
    return pruned(draft, (sequence) => this.shrinking.isWellFormed(sequence));
  }

  #take(draft: Draft): void {
    this.#best = draft;
    this.shrinking.onBetter?.(recipeOf(draft));
  }
}
