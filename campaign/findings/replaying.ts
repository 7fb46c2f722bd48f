import { sumOfBases, whyTooFewJudged, type Basis } from '../../model/records/basis.ts';
import { isAmong, roundsForAPass } from '../../model/records/finding.ts';
import type { BriefFinding, ReplayRate, Verdict } from '../../model/records/finding.ts';
import { hasHarnessError, verdictOf, type Result } from '../round/conclusion.ts';
import type { Reproducer } from './finding-file.ts';
import type { Harness } from '../round/harness.ts';
import { INTERRUPTED } from '../round/run-record.ts';
import { runRound } from '../round/round.ts';
import type { RunFolder } from '../store/run-folder.ts';

/** For a finding with no rate. Timing decides whether most findings show, so one round that passes says little. */
const USUAL_ATTEMPTS = 10;

const NEVER_CAME_BACK =
  'the finding has never come back, so its absence proves nothing; run `shrink` on it with the build that showed it';

export interface ReplayJob extends Reproducer {
  /** The finding's, which the folder's result names for the report page. */
  readonly file: string;
  /** Exactly this many rounds. If absent, a finding is tried until it shows, or as often as its rate asks for. */
  readonly times?: number;
  readonly onRound: (result: Result, path: string) => void;
}

export interface ReplaySummary extends ReplayRate {
  readonly verdict: Verdict;
  /** Why the verdict is unknown. */
  readonly reason?: string;
  readonly rounds: number;
  /** Of the rounds that were judged. */
  readonly basis: Basis;
}

/** The last round fills the run folder, as `run` does. Earlier ones, and all rounds of `--times`, go into `rounds/`. */
export async function runReplay(
  harness: Harness,
  replay: ReplayJob,
  folder: RunFolder,
): Promise<ReplaySummary> {
  const { file, spec, seen, replayed, times, onRound } = replay;
  const isFinding = seen.length > 0;
  const owed =
    times === undefined && isFinding && replayed?.reproduced ? roundsForAPass(replayed) : undefined;
  const planned = times ?? owed ?? (isFinding ? USUAL_ATTEMPTS : 1);
  const results: Result[] = [];
  const judgedRounds = (): Result[] => results.filter(({ verdict }) => verdict !== 'unknown');
  // A round that cannot be judged is no miss, so as many again may be run in the place of those.
  const isEnough = (): boolean =>
    owed === undefined
      ? results.length === planned
      : judgedRounds().length === owed || results.length === 2 * owed;
  const isSeries = times !== undefined && times > 1;
  const wasSeen = (finding: BriefFinding): boolean => !isFinding || isAmong(finding, seen);
  for (let isLast = false; !isLast;) {
    const result = await runRound(harness, spec, folder.path);
    const round = results.push(result);
    const isSettled = times === undefined && (result.findings.some(wasSeen) || hasHarnessError(result));
    isLast = isSettled || isEnough() || harness.isOver;
    onRound(result, isLast && !isSeries ? folder.path : folder.archiveRound(round));
  }

  const judged = judgedRounds();
  const failed = results.filter(({ verdict }) => verdict === 'fail');
  const lastDoubt = results.findLast(({ verdict }) => verdict === 'unknown')?.reason;
  // The rounds that were never run might have shown it.
  const isCutShort = harness.isOver || !isEnough();
  const reason = isCutShort
    ? (results.at(-1)?.reason ?? INTERRUPTED)
    : (whyTooFewJudged(judged.length, results.length, lastDoubt) ?? whyNoProof(replay, judged.length, owed));
  const summary: ReplaySummary = {
    ...verdictOf(failed, reason),
    basis: sumOfBases(judged.map(({ basis }) => basis)),
    rounds: results.length,
    judged: judged.length,
    reproduced: failed.filter(({ findings }) => findings.some(wasSeen)).length,
  };
  const series = { ...summary, findings: failed.flatMap(({ findings }) => findings) };
  folder.writeResult({ ...(isSeries ? series : results.at(-1)), replayOf: file });
  return summary;
}

function whyNoProof({ seen, replayed }: Reproducer, judged: number, owed = 0): string | undefined {
  if (seen.length > 0 && replayed?.reproduced === 0) return NEVER_CAME_BACK;
  return judged < owed ? `its rate asks for ${owed} rounds, and only ${judged} could be judged` : undefined;
}
