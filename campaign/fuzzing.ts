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
import { saveFinding } from './finding-file.ts';
import type { Origin } from './finding-file.ts';
import type { Harness } from './harness.ts';
import { PointTally } from './point-tally.ts';
import type { PointCoverage } from './point-tally.ts';
import { weightsOf } from './points.ts';
import { runRound } from './round.ts';
import { roundName } from './run-folder.ts';
import type { RunFolder } from './run-folder.ts';

/** A cluster that keeps failing to start will not be helped by more rounds. */
const MOST_UNKNOWN_IN_A_ROW = 3;

export interface Campaign {
  readonly generator: Generator;
  readonly seed: number;
  readonly workloads: readonly string[];
  readonly rounds: number;
  /** No round starts after this long, but the last one is finished. */
  readonly budgetMs: number;
  readonly stopOnFinding: boolean;
  readonly origin: Origin;
  readonly onRound: (line: RoundLine) => void;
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
  /** The finding file. */
  readonly file?: string;
}

export interface CampaignResult {
  readonly verdict: Verdict;
  /** Why the campaign ended early, or could judge nothing. */
  readonly reason?: string;
  readonly seed: number;
  readonly rounds: Readonly<Record<Verdict, number>>;
  readonly durationMs: number;
  readonly findings: readonly (BriefFinding & { readonly round: number; readonly file?: string })[];
  readonly points: PointCoverage;
}

export async function runCampaign(
  harness: Harness,
  campaign: Campaign,
  folder: RunFolder,
): Promise<CampaignResult> {
  const { signal } = harness.options;
  const search = new ConanSearch(campaign.generator);
  const began = performance.now();
  const elapsedMs = (): number => Math.round(performance.now() - began);
  const rounds = { pass: 0, fail: 0, unknown: 0 };
  const findings: CampaignResult['findings'][number][] = [];
  const tally = new PointTally(Object.keys(weightsOf(harness.options.cluster)));
  let unknownInARow = 0;
  let reason: string | undefined;

  const summarise = (): CampaignResult => {
    const verdict = rounds.fail > 0 ? 'fail' : reason === undefined && rounds.pass > 0 ? 'pass' : 'unknown';
    const cause = verdict === 'unknown' ? (reason ?? 'no round was judged') : reason;
    const result = {
      verdict,
      reason: cause,
      seed: campaign.seed,
      rounds,
      durationMs: elapsedMs(),
      findings,
      points: tally.coverage,
    } as const;
    folder.writeResult(result);
    return result;
  };

  for (
    let round = 1;
    round <= campaign.rounds && elapsedMs() < campaign.budgetMs && !signal.aborted;
    round++
  ) {
    const line = { ...(await playRound(round, search, harness, campaign, folder)), elapsedMs: elapsedMs() };
    folder.appendJson('rounds.jsonl', [line]);
    campaign.onRound(line);
    rounds[line.verdict]++;
    tally.add(line.stateChanges);
    findings.push(...line.findings.map((finding) => ({ ...finding, round, file: line.file })));
    unknownInARow = line.verdict === 'unknown' ? unknownInARow + 1 : 0;

    const isHopeless = harness.failure.aborted || unknownInARow === Math.min(round, MOST_UNKNOWN_IN_A_ROW);
    if (isHopeless) reason = line.reason;
    if (isHopeless || (campaign.stopOnFinding && rounds.fail > 0)) break;
    summarise();
  }
  return summarise();
}

async function playRound(
  round: number,
  search: ConanSearch,
  harness: Harness,
  { generator, workloads, origin }: Campaign,
  folder: RunFolder,
): Promise<Omit<RoundLine, 'elapsedMs'>> {
  const { random } = generator;
  const candidate = search.propose();
  const exercise = {
    sequence: candidate.sequence,
    workload: random.pick(workloads),
    seed: random.integer(0, MAX_SEED),
  };
  const path = folder.pathOfRound(round);
  const { verdict, reason, findings, steps, stateChanges, messages, unread, durationMs } = await runRound(
    harness,
    exercise,
    path,
  );
  const fitness = Math.round(fitnessOf(stateChanges, weightsOf(harness.options.cluster)) * 10) / 10;
  const hasGoneBlind = messages > 0 && unread === messages && generator.goBlind(tcpCodec);
  if (!hasGoneBlind && verdict !== 'unknown') search.learn(candidate, fitness);
  if (verdict === 'pass') rmSync(path, { recursive: true });
  return {
    round,
    verdict,
    reason,
    fitness,
    stateChanges,
    durationMs,
    operator: candidate.operator,
    ...exercise,
    sequence: exercise.sequence.map(writeStep),
    fired: steps.map(({ fired }) => fired),
    findings: findings.map(withoutEvidence),
    file: verdict === 'fail' ? saveFinding(folder, roundName(round), origin, exercise, findings) : undefined,
  };
}
