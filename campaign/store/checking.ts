/** Judges what is on disk: a history, or a saved round. */
import { basename, dirname } from 'node:path';
import { judge } from '../../checker/judge.ts';
import type { Limits, Violation } from '../../checker/oracle.ts';
import { basisOf } from '../../checker/tested/basis.ts';
import type { Basis } from '../../model/records/basis.ts';
import type { Finding, Verdict } from '../../model/records/finding.ts';
import { hasSucceeded } from '../../model/records/history.ts';
import { BUILT_IN_WORKLOADS, type WorkloadSet } from '../../workloads/workload-set.ts';
import { isFolder } from '../findings/suite.ts';
import { judgeRun, verdictOf, type Result } from '../round/conclusion.ts';
import { readHistoryFile, type HistoryCounts, type PairedHistory } from './history-file.ts';
import { OBSERVATIONS_FILE } from './run-folder.ts';
import { readRound } from './saved-round.ts';

/** Naming one of these names the round that it belongs to. */
const ROUND_FILES = ['result.json', OBSERVATIONS_FILE];

const NOTHING_TO_JUDGE = 'the history has nothing to judge: no operation that reads was answered';

export interface CheckResult extends Pick<Result, 'verdict' | 'reason' | 'doubts'> {
  readonly file: string;
  /** A bare history says nothing of faults, so its findings have no `model`. */
  readonly findings: readonly (Violation & Partial<Finding>)[];
  /** Absent if the check was cut short. */
  readonly history?: HistoryCounts;
  /** Only for a saved round: whether it has more than a trace and a history, and its verdict at the time. */
  readonly round?: { readonly isWhole: boolean; readonly savedVerdict?: Verdict; readonly basis: Basis };
}

export async function checkFile(
  file: string,
  limits: Limits,
  workloads = BUILT_IN_WORKLOADS,
): Promise<CheckResult> {
  if (isFolder(file)) return checkRound(file, limits, workloads);
  if (!ROUND_FILES.includes(basename(file))) return checkHistory(file, limits, workloads);
  return { ...(await checkRound(dirname(file), limits, workloads)), file };
}

async function checkHistory(file: string, limits: Limits, workloads: WorkloadSet): Promise<CheckResult> {
  const [likely, other] = await readHistoryFile(file, workloads);
  const result = { file, ...judgeHistory(likely, limits, workloads) };
  const otherVerdict = other ? judgeHistory(other, limits, workloads).verdict : result.verdict;
  if (otherVerdict === result.verdict) return result;
  const reason =
    `every value is a pair, which could be meant either way: as the value of one register (${result.verdict}), ` +
    `or as Jepsen's [key value] (${otherVerdict}). Give the lines a "key", or invoke reads with [key null]`;
  return { ...result, verdict: 'unknown', reason, findings: [], doubts: [reason] };
}

function judgeHistory(
  { history, paired, counts }: PairedHistory,
  limits: Limits,
  workloads: WorkloadSet,
): Omit<CheckResult, 'file'> {
  const observations = { history, crashes: [], model: 'network' } as const;
  const judgement = judge(observations, workloads.checksFor(history, paired), limits);
  const findings = judgement.findings.map(({ oracle, check, summary, evidence }) => ({
    oracle,
    check,
    summary,
    evidence,
  }));
  // With no replicas to compare them with, writes that nobody read fit any order.
  const isObserved = history.some((event) => {
    const access = workloads.operations.get(event.f)?.access;
    return access !== 'write' && access !== 'chore' && hasSucceeded(event);
  });
  const doubts = [...(isObserved ? [] : [NOTHING_TO_JUDGE]), ...judgement.doubts];
  return { ...verdictOf(findings, doubts[0]), findings, doubts, history: counts };
}

async function checkRound(folder: string, limits: Limits, workloads: WorkloadSet): Promise<CheckResult> {
  const saved = await readRound(folder, workloads);
  const { isWhole, result, counts, missingChecks } = saved;
  const { findings, doubts, reason } = judgeRun(saved, workloads, limits);
  const unchecked =
    missingChecks.length > 0
      ? `a plug-in's checks judged the round at the time (${missingChecks.join(', ')}); name it with --plugin`
      : undefined;
  const lostFailure =
    !isWhole && result?.verdict === 'fail'
      ? 'the round failed at the time, on evidence that may not be in its trace or its history'
      : undefined;
  return {
    file: folder,
    ...verdictOf(findings, reason ?? unchecked ?? lostFailure),
    findings,
    doubts,
    history: counts,
    round: { isWhole, savedVerdict: result?.verdict, basis: basisOf(saved.observations) },
  };
}
