/**
 * Turns a failed round into a reproducer: it finds the episode that failed, makes that fail in nearly every round, and
 * only then makes it smaller, since a failure that comes and goes cannot tell a needless step from a needed one.
 */
import type { FaultDescriptor } from '../../faults/descriptor.ts';
import { FAULTS } from '../../faults/index.ts';
import type { Random } from '../../model/random.ts';
import { episodesOf, joinEpisodes } from '../../model/sequence/episodes.ts';
import { faultsIn, type Sequence, type Transport } from '../../model/sequence/sequence.ts';
import { draftOf, edited, pruned, recipeOf, type Draft, type Edit, type Recipe } from './draft.ts';
import { withMorePasses } from './passes.ts';
import { isWritable, reductionsOf } from './reductions.ts';
import { Steadier, STEADY_HITS } from './steadying.ts';
import { keyOf, Trials, type Rounds } from './trials.ts';
import { variantOf } from './widenings.ts';

/** One lucky round must not trade a sequence that nearly always fails for one that hardly ever does. */
const HITS_NEEDED = 3;
const MOST_MISSES = 10;

export interface Shrinking extends Rounds {
  readonly transport: Transport;
  /** The built-in faults if absent. */
  readonly descriptors?: readonly FaultDescriptor[];
  /** Leaving out one step can leave another without the name that it uses. */
  isWellFormed(sequence: Sequence): boolean;
  readonly random: Random;
  /** Whether steps can make client operations on the leader. */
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
    const steady = await new Steadier({
      originals: this.#originals(),
      trials,
      random: shrinking.random,
      vary: (draft) => this.#variantOf(draft),
      spent: () => shrinking.spent(),
    }).run();
    if (!steady) return { ...this.original, outcome: trials.isStopped ? 'stopped' : 'unseen' };
    this.#take(steady);
    // One fault's going can free a step, and an edit may have been turned down by bad luck.
    for (let before; before !== this.#best;) {
      before = this.#best;
      await this.#reduce();
    }
    const outcome = trials.isStopped ? 'stopped' : 'minimal';
    if (this.#best.repeat > 1) await this.#settlePasses();
    return { ...recipeOf(this.#best), outcome };
  }

  /** What needs more than one pass is a race, and may be rarer on another machine. So it gets passes to spare. */
  async #settlePasses(): Promise<void> {
    const once = { ...this.#best, repeat: 1 };
    await this.#trials.whichReach([once], STEADY_HITS.variant, 1);
    if (this.#trials.isSteady(once, STEADY_HITS.variant)) return this.#take(once);
    // It may never have run with just these passes.
    await this.#trials.whichReach([this.#best], 1, 1);
    const longer = withMorePasses(recipeOf(this.#best), this.#trials.tallyOf(this.#best), 'result');
    if (longer) this.#take(draftOf(longer));
  }

  /** Each episode alone, from the one in which the failure showed backwards, and then the whole. */
  #originals(): Draft[] {
    const { sequence } = this.original;
    const { shownByStep = sequence.length } = this.shrinking;
    const episodes = episodesOf(sequence).map((episode) => joinEpisodes([episode]));
    const reached = episodesOf(sequence.slice(0, shownByStep + 1)).length;
    const inOrder = [...episodes.slice(0, reached).reverse(), ...episodes.slice(reached), sequence];
    const drafts = inOrder.map((steps) => this.#pruned(draftOf({ ...this.original, sequence: steps })));
    return [...new Map(drafts.map((draft) => [keyOf(draft), draft])).values()];
  }

  #variantOf(draft: Draft): Draft {
    const { random, mayOperate } = this.shrinking;
    const variant = this.#pruned(variantOf(draft, random, mayOperate));
    return this.#isWritable(variant) ? variant : draft;
  }

  #isWritable(draft: Draft): boolean {
    return faultsIn(recipeOf(draft).sequence).every((fault) => isWritable(fault, this.#descriptors));
  }

  /** Tries as many edits at once as there are clusters, each alone, and then makes those together that did no harm. */
  async #reduce(): Promise<void> {
    const refused = new Set<string>();
    const refuse = (edit: Edit): unknown => refused.add(JSON.stringify(edit));
    while (!this.#trials.isStopped) {
      const edits = this.#nextBatch(refused);
      if (edits.length === 0) return;
      const probes = edits.map((edit) => this.#with([edit.probe ?? edit]));
      const shown = await this.#trials.whichReach(probes, 1, this.#missesAllowed - 1);
      edits.filter((_, index) => !shown[index]).forEach(refuse);
      const harmless = edits.filter((_, index) => shown[index]);
      if (harmless[0] && !(await this.#confirm(harmless))) refuse(harmless[0]);
    }
  }

  /** Edits that do no harm alone may do so together. So all of them, the first half and so on are tried side by side. */
  async #confirm(edits: readonly Edit[]): Promise<boolean> {
    const candidates: Draft[] = [];
    for (let { length } = edits; length > 0; length >>= 1) {
      candidates.push(this.#with(edits.slice(0, length)));
    }
    const steady = await this.#trials.whichReach(candidates, HITS_NEEDED, this.#missesAllowed);
    const smallest = candidates.find((_, index) => steady[index]);
    if (smallest) this.#take(smallest);
    return smallest !== undefined;
  }

  /** A candidate may miss about twice as often as the best one has. */
  get #missesAllowed(): number {
    const { hits, misses } = this.#trials.tallyOf(this.#best);
    return Math.min(2 + Math.floor((2 * HITS_NEEDED * misses) / (hits + 1)), MOST_MISSES);
  }

  /** The first edits that change something and have not been refused. */
  #nextBatch(refused: ReadonlySet<string>): Edit[] {
    const batch = new Map<string, Edit>();
    for (const edit of reductionsOf(this.#best, this.shrinking.transport, this.#descriptors)) {
      if (batch.size === this.#trials.width) break;
      if (refused.has(JSON.stringify(edit))) continue;
      const draft = this.#with([edit]);
      if (this.#isWritable(draft) && keyOf(draft) !== keyOf(this.#best)) batch.set(keyOf(draft), edit);
    }
    return [...batch.values()];
  }

  #with(edits: readonly Edit[]): Draft {
    return this.#pruned(edited(this.#best, edits));
  }

  #pruned(draft: Draft): Draft {
    return pruned(draft, (sequence) => this.shrinking.isWellFormed(sequence));
  }

  #take(draft: Draft): void {
    this.#best = draft;
    this.shrinking.onBetter?.(recipeOf(draft));
  }
}
