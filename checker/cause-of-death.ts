/** Why a member died, in its own words where it left any. They keep apart the defects that share an exit status. */
import type { Crash } from '../model/records/observations.ts';

/** From the first word that tells of a failure, since a line's prefix may name the day or the member. */
const COMPLAINT = /(?<!\S)\S*(abort|assert|error|exception|fail|fatal|panic).*/i;

/** A process that a signal ends has the status 128 plus the signal's number. */
const SIGNALLED = { least: 129, most: 159, byAbort: 134 };

export function causeOfDeath({ fatalLine, exitCode, output }: Crash): string {
  if (fatalLine !== undefined) return fatalLine;
  const status = `exit status ${exitCode ?? 'unknown'}`;
  const complaint = exitCode && !wasStruckDown(exitCode) && lastComplaintIn(output);
  return complaint ? `${status}: ${complaint}` : status;
}

/** Such a process had no time to say why. */
function wasStruckDown(exitCode: number): boolean {
  return exitCode >= SIGNALLED.least && exitCode <= SIGNALLED.most && exitCode !== SIGNALLED.byAbort;
}

/** Only the last entry counts, as faults make members complain all the time. A stack's indented lines are no entry. */
function lastComplaintIn(output: readonly string[]): string | undefined {
  const lastEntry = output.findLast((line) => /^\S/.test(line));
  return lastEntry?.match(COMPLAINT)?.[0].trimEnd();
}
