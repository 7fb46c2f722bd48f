/** Shrinks a finding, and then measures how often it replays. The shrinking rounds would bias that rate, so they do not count. */
import { stepMsFor } from '../../agent/round/deadlines.ts';
import { rmSync } from 'node:fs';
import { shortfallsOf } from '../../checker/tested/steps.ts';
import { shrink, type Shrunk, type Trial } from '../../fuzzer/shrinking/shrink.ts';
import type { Basis } from '../../model/records/basis.ts';
import { signatureOf, type BriefFinding, type Verdict } from '../../model/records/finding.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { isWellFormed } from '../../sequences/well-formed.ts';
import { vocabularyOf } from '../vocabulary.ts';
import type { Reproducer } from './finding-file.ts';
import { reproducerOf } from './reproducer.ts';
import { SCRATCH_PREFIX, type RunFolder } from '../store/run-folder.ts';
import type { Runner } from '../fuzz/runner.ts';

export const REPLAYS_FOR_A_RATE = 10;

/** A round that cannot be judged says nothing about a candidate. After this many such rounds it is rejected. */
const MOST_TRIES = 3;

export interface TrialLine {
  readonly phase: 'shrinking' | 'replaying';
  readonly steps: number;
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
  /** The folder in `rounds/` that keeps the last replay which showed the finding. */
  readonly keepAs: string;
  readonly onTrial: (line: TrialLine) => void;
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
  /** How each sequence went the last time that it showed the finding. */
  readonly #lastHits = new WeakMap<Sequence, Reproducer>();
  #wanted: BriefFinding | undefined;
  #lastRoundMs = 0;

  constructor(
    private readonly runner: Runner,
    private readonly folder: RunFolder,
    private readonly refinement: Refinement,
  ) {
    this.#wanted = refinement.reproducer.seen[0];
  }

  async run(): Promise<Refined> {
    const { reproducer, replays, budgetMs, onReproducer } = this.refinement;
    let best = reproducer;
    const take = (sequence: Sequence): void => {
      best = { ...(this.#lastHits.get(sequence) ?? reproducer), replayed: undefined };
      onReproducer(best);
    };
    const vocabulary = vocabularyOf(this.runner.cluster);
    const { sequence, outcome } = await shrink(reproducer.spec.sequence, {
      transport: this.runner.cluster.target.codec,
      descriptors: vocabulary.descriptors,
      isWellFormed: (candidate) => isWellFormed(candidate, vocabulary),
      attempt: (candidate) => this.#tryCandidate(candidate),
      onSmaller: take,
    });
    if (!this.#wanted) return { ...best, outcome };
    take(sequence);

    let [reproduced, judged] = [0, 0];
    for (let round = 0; round < replays; round++) {
      const trial = await this.#attempt('replaying', best.spec.sequence, budgetMs);
      if (trial === 'stop') break;
      if (trial.shows) reproduced++;
      if (trial.verdict !== 'unknown') judged++;
      onReproducer((best = { ...best, replayed: { reproduced, judged } }));
    }
    return { ...best, outcome };
  }

  async #tryCandidate(sequence: Sequence): Promise<Trial> {
    const { replays, budgetMs } = this.refinement;
    for (let tries = 1; ; tries++) {
      // The replays get the time that they need, up to half of it all.
      const limitMs = Math.max(budgetMs / 2, budgetMs - replays * this.#lastRoundMs);
      const trial = await this.#attempt('shrinking', sequence, limitMs);
      if (trial === 'stop' || trial.verdict !== 'unknown' || tries === MOST_TRIES) return trial;
    }
  }

  async #attempt(
    phase: TrialLine['phase'],
    sequence: Sequence,
    limitMs: number,
  ): Promise<'stop' | (Exclude<Trial, 'stop'> & { verdict: Verdict })> {
    const { runner, folder, refinement } = this;
    if (runner.isOver || performance.now() - this.#began >= limitMs) return 'stop';
    const spec = { ...refinement.reproducer.spec, sequence };
    const scratch = SCRATCH_PREFIX + refinement.keepAs;
    const path = folder.pathOfRound(scratch);
    const { result } = await runner.run(spec, path);
    const { verdict, reason, findings, steps, touchedNothing, basis, durationMs } = result;
    const reproducer = reproducerOf(spec, result, stepMsFor(runner.cluster.timeouts));
    const wanted = (this.#wanted ??= findings[0]);
    const hit = findings.find((finding) => wanted && signatureOf(finding) === signatureOf(wanted));
    if (hit) {
      this.#lastHits.set(sequence, {
        ...reproducer,
        seen: [hit, ...findings.filter((other) => other !== hit)],
      });
    }
    const keepAs = hit ? phase === 'replaying' && refinement.keepAs : refinement.onOther(reproducer);
    if (keepAs) folder.moveRound(scratch, keepAs);
    else rmSync(path, { recursive: true, force: true });
    this.#lastRoundMs = durationMs;
    const shows = hit !== undefined;
    const [shortfall] = steps.flatMap((step) =>
      sequence[step.step]?.optional ? [] : shortfallsOf(step, touchedNothing),
    );
    refinement.onTrial({
      phase,
      steps: sequence.length,
      verdict,
      reason,
      shows,
      shortfall,
      basis,
      durationMs,
    });
    return { verdict, shows, fired: steps.map(({ fired }) => fired) };
  }
}
