import type { BriefFinding, Verdict } from '../model/finding.ts';
import type { Exercise } from './agent/protocol.ts';
import type { Result } from './conclusion.ts';
import type { Harness } from './harness.ts';
import { runRound } from './round.ts';
import type { RunFolder } from './run-folder.ts';

/** Timing decides whether most findings show, so one round that passes says little. */
const MOST_ATTEMPTS = 10;

export interface Replay {
  readonly exercise: Exercise;
  /** What the file's own round found, if it is a finding file. */
  readonly seen?: readonly BriefFinding[];
  /** Exactly this many rounds. If absent, a finding is tried until it shows. */
  readonly times?: number;
  readonly onRound: (result: Result, path: string) => void;
}

export interface ReplaySummary {
  readonly verdict: Verdict;
  /** The rounds that were run, those that could be judged, and those that showed a finding that the file had seen. */
  readonly rounds: number;
  readonly judged: number;
  readonly reproduced: number;
}

/** The round that settles the matter fills the run folder as `run` does. Any others, and each of a counted series, go into `rounds/`. */
export async function runReplay(harness: Harness, replay: Replay, folder: RunFolder): Promise<ReplaySummary> {
  const { exercise, seen, times, onRound } = replay;
  const limit = times ?? (seen?.length ? MOST_ATTEMPTS : 1);
  const isSeries = times !== undefined && times > 1;
  const results: Result[] = [];
  for (let isLast = false; !isLast;) {
    const result = await runRound(harness, exercise, folder.path);
    const round = results.push(result);
    const isSettled = times === undefined && result.verdict !== 'pass';
    isLast = isSettled || round === limit || harness.options.signal.aborted || harness.failure.aborted;
    onRound(result, isLast && !isSeries ? folder.path : folder.shelve(round));
  }

  const judged = results.filter(({ verdict }) => verdict !== 'unknown');
  const failed = results.filter(({ verdict }) => verdict === 'fail');
  const wasSeen = ({ oracle, check }: BriefFinding): boolean =>
    seen?.some((before) => before.oracle === oracle && before.check === check) ?? true;
  const summary: ReplaySummary = {
    verdict: failed.length > 0 ? 'fail' : judged.length > 0 ? 'pass' : 'unknown',
    rounds: results.length,
    judged: judged.length,
    reproduced: failed.filter(({ findings }) => findings.some(wasSeen)).length,
  };
  if (isSeries) folder.writeResult({ ...summary, findings: failed.flatMap(({ findings }) => findings) });
  return summary;
}
