/** The loop of the paper's Algorithm 1: propose a sequence, run a round, feed back its fitness, keep what fails. */
import { rmSync } from 'node:fs';
import { tcpCodec } from '../codecs/tcp/index.ts';
import { ConanSearch } from '../fuzzer/conan.ts';
import { fitnessOf } from '../fuzzer/fitness.ts';
import type { Generator } from '../fuzzer/generator.ts';
import type { Operator } from '../fuzzer/operators.ts';
import { withoutEvidence } from '../model/finding.ts';
import type { BriefFinding, Verdict } from '../model/finding.ts';
import { MAX_SEED, writeStep } from '../model/sequence-file.ts';
import { isMishap } from './conclusion.ts';
import { saveRound } from './finding-file.ts';
import type { Origin } from './finding-file.ts';
import { FindingGroups } from './finding-groups.ts';
import type { CampaignFinding } from './finding-groups.ts';
import type { Harness } from './harness.ts';
import { PointTally } from './point-tally.ts';
import type { PointCoverage } from './point-tally.ts';
import { weightsOf } from './points.ts';
import { Refiner, REPLAYS_FOR_A_RATE } from './refining.ts';
import type { TrialLine } from './refining.ts';
import { runRound } from './round.ts';
import { RunFolder } from './run-folder.ts';

/** A cluster that keeps failing to start will not be helped by more rounds. */
const MOST_MISHAPS_IN_A_ROW = 3;

export interface Campaign {
  readonly generator: Generator;
  readonly seed: number;
  readonly workloads: readonly string[];
  readonly rounds: number;
  /** No round starts after this long, but the last one is finished. */
  readonly budgetMs: number;
  /** For shrinking and replaying all the findings, after the search. */
  readonly shrinkBudgetMs: number;
  readonly stopOnFinding: boolean;
  readonly origin: Origin;
  readonly onRound: (line: RoundLine) => void;
  readonly onTrial: (line: TrialLine) => void;
}

/** A line of `rounds.jsonl`. */
export interface RoundLine {
  readonly round: number;
  readonly verdict: Verdict;
  readonly reason?: string;
  readonly fitness: number;
  readonly stateChanges: Readonly<Record<string, number>>;
  readonly durationMs: number;
  /** Since the campaign began. */
  readonly elapsedMs: number;
  readonly operator?: Operator;
  readonly workload: string;
  readonly seed: number;
  /** The steps as a sequence file has them. */
  readonly sequence: readonly unknown[];
  readonly fired: readonly number[];
  readonly findings: readonly BriefFinding[];
  /** The file of the finding that this round is a hit of. */
  readonly file?: string;
  /** How many rounds have hit that finding so far. */
  readonly hits?: number;
}

export interface CampaignResult {
  readonly verdict: Verdict;
  /** Why the campaign ended early, or could judge nothing. */
  readonly reason?: string;
  readonly seed: number;
  readonly rounds: Readonly<Record<Verdict, number>>;
  /** Of the search, without the shrinking that follows. */
  readonly durationMs: number;
  readonly findings: readonly CampaignFinding[];
  readonly points: PointCoverage;
}

export class Fuzzing {
  readonly #began = performance.now();
  readonly #search: ConanSearch;
  readonly #groups: FindingGroups;
  readonly #points: PointTally;
  readonly #rounds = { pass: 0, fail: 0, unknown: 0 };
  #elapsedMs = 0;
  #mishapsInARow = 0;
  #reason: string | undefined;

  constructor(
    private readonly harness: Harness,
    private readonly campaign: Campaign,
    private readonly folder: RunFolder,
  ) {
    this.#search = new ConanSearch(campaign.generator);
    this.#groups = new FindingGroups(folder, campaign.origin);
    this.#points = new PointTally(Object.keys(weightsOf(harness.options.cluster)));
  }

  async run(): Promise<CampaignResult> {
    const { harness, campaign, folder } = this;
    for (
      let round = 1;
      round <= campaign.rounds && this.#elapsedMs < campaign.budgetMs && !harness.isOver;
      round++
    ) {
      const line = await this.#play(round);
      folder.appendJson('rounds.jsonl', [line]);
      campaign.onRound(line);
      this.#rounds[line.verdict]++;
      this.#points.add(line.stateChanges);
      const isHopeless =
        harness.failure.aborted || this.#mishapsInARow === Math.min(round, MOST_MISHAPS_IN_A_ROW);
      if (isHopeless) this.#reason = line.reason;
      const soFar = this.#summarise();
      if (isHopeless) return soFar;
      if (campaign.stopOnFinding && line.verdict === 'fail') break;
    }
    await this.#refineFindings();
    return this.#summarise();
  }

  async #play(round: number): Promise<RoundLine> {
    const { generator, workloads, origin } = this.campaign;
    const { random } = generator;
    const candidate = this.#search.propose();
    const exercise = {
      sequence: candidate.sequence,
      workload: random.pick(workloads),
      seed: random.integer(0, MAX_SEED),
    };
    const path = this.folder.pathOfRound(round);
    const result = await runRound(this.harness, exercise, path);
    const { verdict, reason, findings, steps, stateChanges, messages, unread, durationMs } = result;
    this.#elapsedMs = Math.round(performance.now() - this.#began);
    this.#mishapsInARow = isMishap(result) ? this.#mishapsInARow + 1 : 0;

    const fitness = Math.round(fitnessOf(stateChanges, weightsOf(this.harness.options.cluster)) * 10) / 10;
    const hasGoneBlind = messages > 0 && unread === messages && generator.goBlind(tcpCodec);
    if (!hasGoneBlind && verdict !== 'unknown') this.#search.learn(candidate, fitness);

    if (verdict === 'pass') rmSync(path, { recursive: true });
    if (verdict === 'fail') saveRound(new RunFolder(path), origin, { exercise, seen: findings });
    const group = this.#groups.add(round, { exercise, seen: findings });
    return {
      round,
      verdict,
      reason,
      fitness,
      stateChanges,
      durationMs,
      elapsedMs: this.#elapsedMs,
      operator: candidate.operator,
      ...exercise,
      sequence: exercise.sequence.map(writeStep),
      fired: steps.map(({ fired }) => fired),
      findings: findings.map(withoutEvidence),
      file: group?.file,
      hits: group?.hits,
    };
  }

  /** Each finding gets an equal share of the time that is left. */
  async #refineFindings(): Promise<void> {
    const deadline = performance.now() + this.campaign.shrinkBudgetMs;
    const groups = this.#groups.all;
    const lastRound = this.#rounds.pass + this.#rounds.fail + this.#rounds.unknown;
    for (const [index, group] of groups.entries()) {
      await new Refiner(this.harness, this.folder, {
        recipe: group.recipe,
        replays: REPLAYS_FOR_A_RATE,
        budgetMs: (deadline - performance.now()) / (groups.length - index),
        keepAs: group.name,
        onTrial: this.campaign.onTrial,
        onOther: (recipe) =>
          this.#groups.isNew(recipe) ? this.#groups.add(lastRound, recipe)?.name : undefined,
        onRecipe: (recipe) => {
          this.#groups.save(group, recipe);
          this.#summarise();
        },
      }).run();
    }
  }

  #summarise(): CampaignResult {
    const [rounds, reason] = [this.#rounds, this.#reason];
    const verdict = rounds.fail > 0 ? 'fail' : reason === undefined && rounds.pass > 0 ? 'pass' : 'unknown';
    const result: CampaignResult = {
      verdict,
      reason: verdict === 'unknown' ? (reason ?? 'no round was judged') : reason,
      seed: this.campaign.seed,
      rounds,
      durationMs: this.#elapsedMs,
      findings: this.#groups.summarise(),
      points: this.#points.coverage,
    };
    this.folder.writeResult(result);
    return result;
  }
}
