/** Shrinks a finding, and then measures how often it replays. The shrinking rounds would bias that rate, so they do not count. */
import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stepMsFor } from '../../agent/round/deadlines.ts';
import { shortfallsOf } from '../../checker/tested/steps.ts';
import { until } from '../../agent/until.ts';
import { draftOf, recipeOf, type Recipe } from '../../fuzzer/shrinking/draft.ts';
import { timeOfAllPasses, withMorePasses } from '../../fuzzer/shrinking/passes.ts';
import { shrink, type Shrunk } from '../../fuzzer/shrinking/shrink.ts';
import type { Trial } from '../../fuzzer/shrinking/trials.ts';
import { Random } from '../../model/random.ts';
import type { Basis } from '../../model/records/basis.ts';
import type { BriefFinding, Verdict } from '../../model/records/finding.ts';
import { isWellFormed } from '../../sequences/well-formed.ts';
import { vocabularyOf } from '../vocabulary.ts';
import type { Reproducer } from './finding-file.ts';
import { FiredSteps } from './fired-steps.ts';
import { reproducerOf } from './reproducer.ts';
import { Symptoms } from './symptoms.ts';
import { SCRATCH_PREFIX, type RunFolder } from '../store/run-folder.ts';
import { CONCURRENCY_CHECK_MS, type Runner } from '../fuzz/runner.ts';

export const REPLAYS_FOR_A_RATE = 10;

/** A reproducer that shows in fewer of its replays is mended, and measured anew. */
const STEADY_SHARE = 0.95;
const MOST_MENDS = 2;

/** Of the time, at most. */
const SHARE_FOR_REPLAYS = 0.35;

/** Between the starts of two replays, so that ten long ones do not take ten times as long. */
const LONGEST_GAP_MS = 10_000;

/** A round that cannot be judged says nothing about a candidate. After this many such rounds it is rejected. */
const MOST_TRIES = 3;

export interface TrialLine {
  readonly phase: 'shrinking' | 'replaying';
  readonly steps: number;
  /** How often a round runs them, if more than once. */
  readonly repeat?: number;
  readonly verdict: Verdict;
  readonly reason?: string;
  /** Whether the round showed this finding, and not merely another. */
  readonly shows: boolean;
  /** The first thing that a step left undone. */
  readonly shortfall?: string;
  readonly basis: Basis;
  readonly durationMs: number;
}

export interface Refinement {
  /** If nothing is `seen` yet, the finding is the first that shows. */
  readonly reproducer: Reproducer;
  readonly replays: number;
  /** No round starts after this long. */
  readonly budgetMs: number;
  /** How many rounds it may have under way just now. */
  readonly width: () => number;
  /** The folder in `rounds/` that keeps the last replay which showed the finding. */
  readonly keepAs: string;
  readonly onTrial: (line: TrialLine) => void;
  /** Whether it is reported apart from this finding. */
  readonly isForeign: (finding: BriefFinding) => boolean;
  /** Told of a round that failed in another way. Returns the folder in `rounds/` to keep it in, if the failure is new. */
  readonly onOther: (reproducer: Reproducer) => string | undefined;
  /** Told of each better reproducer at once, so that an interruption loses none. */
  readonly onReproducer: (reproducer: Reproducer) => void;
}

export interface Refined extends Reproducer {
  readonly outcome: Shrunk['outcome'];
}

export class Refiner {
  readonly #began = performance.now();
  readonly #symptoms: Symptoms;
  readonly #firedSteps = new FiredSteps();
  /** What failed steadily, before it was made smaller. Absent if it never was. */
  #unshrunk: Recipe | undefined;
  #best: Reproducer;
  #started = 0;
  #lastRoundMs = 0;
  #lastMissMs = 0;

  constructor(
    private readonly runner: Runner,
    private readonly folder: RunFolder,
    private readonly refinement: Refinement,
  ) {
    this.#best = refinement.reproducer;
    this.#symptoms = new Symptoms(refinement.reproducer.seen, refinement.isForeign);
  }

  async run(): Promise<Refined> {
    const { reproducer, width } = this.refinement;
    const vocabulary = vocabularyOf(this.runner.cluster);
    const isOfData = (reproducer.seen[0]?.oracle ?? 'inconsistency') === 'inconsistency';
    let taken: Recipe | undefined;
    const { outcome } = await shrink(reproducer.spec, {
      transport: this.runner.cluster.target.codec,
      descriptors: vocabulary.descriptors,
      isWellFormed: (candidate) => isWellFormed(candidate, vocabulary),
      random: new Random(reproducer.spec.seed),
      mayOperate: isOfData && !vocabulary.clientProblem && !vocabulary.leaderProblem,
      shownByStep: reproducer.shownByStep,
      spent: () => (performance.now() - this.#began) / this.refinement.budgetMs,
      width,
      pause: () => sleep(CONCURRENCY_CHECK_MS, 0, { ref: false }),
      attempt: (candidate) => this.#tryCandidate(candidate),
      onBetter: (recipe) => {
        this.#unshrunk ??= taken;
        this.#take((taken = recipe));
      },
    });
    if (!this.#symptoms.isEmpty) await this.#measureAndMend();
    return { ...this.#best, outcome };
  }

  get #leftMs(): number {
    return this.refinement.budgetMs - (performance.now() - this.#began);
  }

  /** If the result misses too often, it gets more passes. If it mostly misses, shrinking went too far and is undone. */
  async #measureAndMend(): Promise<void> {
    const shareOf = ({ replayed }: Reproducer): number =>
      (replayed?.reproduced ?? 0) / (replayed?.judged || 1);
    await this.#measure();
    for (let mends = 0; mends < MOST_MENDS && shareOf(this.#best) < STEADY_SHARE; mends++) {
      const before = this.#best;
      const { reproduced: hits = 0, judged = 0 } = before.replayed ?? {};
      const unshrunk = shareOf(before) < 1 / 2 && mends === 0 && this.#unshrunk;
      const tally = { hits, misses: judged - hits, durationMs: this.#lastMissMs };
      const longer = withMorePasses(draftOf(before.spec), tally, 'result');
      const mended = unshrunk || (longer && recipeOf(longer));
      if (!mended || this.#leftMs <= this.#lastRoundMs * (this.#wavesAtFullWidth - 1)) return;
      this.#take(mended);
      await this.#measure();
      if (unshrunk && shareOf(this.#best) <= shareOf(before)) {
        this.refinement.onReproducer((this.#best = before));
      }
    }
  }

  get #wavesAtFullWidth(): number {
    return Math.ceil(this.refinement.replays / this.refinement.width());
  }

  #take(recipe: Recipe): void {
    const { spec, seen } = this.#best;
    this.#best = {
      spec: { ...spec, ...this.#firedSteps.of(recipe) },
      seen: this.#symptoms.seenWith(recipe) ?? seen,
    };
    this.refinement.onReproducer(this.#best);
  }

  /** As few at once as half of the time allows, since `replay` runs one alone and a race may depend on the load. */
  async #measure(): Promise<void> {
    const { replays, width, onReproducer } = this.refinement;
    const { spec } = this.#best;
    const rate = { reproduced: 0, judged: 0 };
    let running = 0;
    const replay = async (): Promise<void> => {
      running++;
      const { shows, verdict } = await this.#attempt('replaying', spec).finally(() => running--);
      if (shows) rate.reproduced++;
      if (verdict !== 'unknown') rate.judged++;
      const seen = this.#symptoms.seenWith(spec) ?? this.#best.seen;
      onReproducer((this.#best = { ...this.#best, seen, replayed: { ...rate } }));
    };
    const gapMs = Math.min(this.#leftMs / (2 * replays), LONGEST_GAP_MS);
    const rounds: Promise<void>[] = [];
    while (rounds.length < replays && this.#leftMs > 0 && !this.runner.isOver) {
      rounds.push(replay());
      const dueMs = performance.now() + gapMs;
      const hasRoom = (): boolean => running === 0 || (running < width() && performance.now() >= dueMs);
      await Promise.race([Promise.all(rounds), until(hasRoom, Infinity)]);
    }
    await Promise.all(rounds);
  }

  async #tryCandidate(recipe: Recipe): Promise<Trial | 'stop'> {
    for (let tries = 1; ; tries++) {
      const { budgetMs, replays } = this.refinement;
      const reservedMs = Math.min(SHARE_FOR_REPLAYS * budgetMs, 2 * replays * this.#lastRoundMs);
      if (this.runner.isOver || this.#leftMs <= reservedMs) return 'stop';
      const { verdict, ...trial } = await this.#attempt('shrinking', recipe);
      if (verdict !== 'unknown' || tries === MOST_TRIES) return trial;
    }
  }

  async #attempt(phase: TrialLine['phase'], recipe: Recipe): Promise<Trial & { verdict: Verdict }> {
    const { runner, folder, refinement } = this;
    const { sequence } = recipe;
    const spec = { ...refinement.reproducer.spec, ...recipe };
    const scratch = `${SCRATCH_PREFIX}${refinement.keepAs}-${++this.#started}`;
    const path = folder.pathOfRound(scratch);
    const { result } = await runner.run(spec, path);
    const { verdict, reason, findings, steps, touchedNothing, basis, durationMs } = result;
    const reproducer = reproducerOf(spec, result, stepMsFor(runner.cluster.timeouts));
    const shows = this.#symptoms.note(recipe, findings);
    if (shows) this.#firedSteps.note(recipe, reproducer.spec);
    const keepAs = shows ? phase === 'replaying' && refinement.keepAs : refinement.onOther(reproducer);
    if (keepAs) folder.moveRound(scratch, keepAs);
    else rmSync(path, { recursive: true, force: true });
    this.#lastRoundMs = durationMs;
    const fired = steps.map((step) => step.fired);
    const fullMs = timeOfAllPasses(sequence, fired, durationMs);
    if (!shows) this.#lastMissMs = fullMs;
    const [shortfall] = steps.flatMap((step) =>
      sequence[step.step]?.optional ? [] : shortfallsOf(step, touchedNothing),
    );
    const size = { steps: sequence.length, repeat: sequence.at(-1)?.repeat };
    refinement.onTrial({ phase, ...size, verdict, reason, shows, shortfall, basis, durationMs });
    return { verdict, shows, durationMs: fullMs };
  }
}
