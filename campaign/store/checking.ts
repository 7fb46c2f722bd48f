/** Judges what is on disk: a history, or a saved round. */
import { statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { parseHistoryLine } from '../../checker/linearizability/history-line.ts';
import { judgeOperations } from '../../checker/linearizability/index.ts';
import { Operations } from '../../checker/linearizability/operations.ts';
import type { Limits, Violation } from '../../checker/oracle.ts';
import { basisOf } from '../../checker/tested/basis.ts';
import { unreadable } from '../../compose/read-file.ts';
import type { Basis } from '../../model/records/basis.ts';
import type { Finding, Verdict } from '../../model/records/finding.ts';
import { judgeRun, verdictOf } from '../round/conclusion.ts';
import { readLines } from './read-lines.ts';
import { OBSERVATIONS_FILE } from './run-folder.ts';
import { readRound } from './saved-round.ts';

export interface CheckResult {
  readonly file: string;
  readonly verdict: Verdict;
  /** Why the verdict is unknown. */
  readonly reason?: string;
  /** A bare history says nothing of faults, so its findings have no `model`. */
  readonly findings: readonly (Violation & Partial<Finding>)[];
  readonly doubts: readonly string[];
  /** What was judged for linearizability, and how many operations were not, by reason. Absent if the check was cut short. */
  readonly history?: {
    readonly operations: number;
    readonly keys: number;
    readonly leftOut: Readonly<Record<string, number>>;
  };
  /** Only for a saved round: whether it has more than a trace and a history, and its verdict at the time. */
  readonly round?: { readonly isWhole: boolean; readonly savedVerdict?: Verdict; readonly basis: Basis };
}

export async function checkFile(file: string, limits: Limits): Promise<CheckResult> {
  if (isFolder(file)) return { file, ...(await checkRound(file, limits)) };
  const isOfRound = ['result.json', OBSERVATIONS_FILE].includes(basename(file));
  return { file, ...(await (isOfRound ? checkRound(dirname(file), limits) : checkHistory(file, limits))) };
}

async function checkHistory(file: string, limits: Limits): Promise<Omit<CheckResult, 'file'>> {
  const operations = new Operations();
  await readLines(file, (text, line) => operations.add(parseHistoryLine(text), line));
  const results = judgeOperations(operations.end(), limits);
  const findings = results.filter((result) => 'oracle' in result);
  const doubts = results.filter((result) => 'reason' in result).map(({ reason }) => reason);
  doubts.push(...unjudgedIn(operations));
  return { ...verdictOf(findings, doubts[0]), findings, doubts, history: tally(operations) };
}

function unjudgedIn({ skipped, leftOut, byKey }: Operations): string[] {
  if (skipped.size > 0) {
    const amounts = [...skipped].map((reason) => `${leftOut.get(reason)} ${reason}`);
    return [`some operations cannot be judged from a history alone: ${amounts.join(', ')}`];
  }
  // Updates that nobody looked at fit any order.
  const isObserved = [...byKey.values()].some((ofKey) =>
    ofKey.some(({ f, outcome }) => (f === 'read' || f === 'cas') && outcome !== 'unknown'),
  );
  return isObserved ? [] : ['the history has nothing to judge: no read or cas in it was answered'];
}

async function checkRound(folder: string, limits: Limits): Promise<Omit<CheckResult, 'file'>> {
  const saved = await readRound(folder);
  const { isWhole, result, operations } = saved;
  const { findings, doubts, reason } = judgeRun(saved, limits);
  const lostFailure =
    !isWhole && result?.verdict === 'fail'
      ? 'the round failed at the time, on evidence that may not be in its trace or its history'
      : undefined;
  return {
    ...verdictOf(findings, reason ?? lostFailure),
    findings,
    doubts,
    history: tally(operations),
    round: { isWhole, savedVerdict: result?.verdict, basis: basisOf(saved.observations) },
  };
}

function tally({ byKey, leftOut }: Operations): CheckResult['history'] {
  const operations = [...byKey.values()].reduce((sum, { length }) => sum + length, 0);
  return { operations, keys: byKey.size, leftOut: Object.fromEntries(leftOut) };
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    throw unreadable(path, error);
  }
}
