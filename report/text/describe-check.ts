/** The result of `check`, as lines for people. */
import type { CheckResult } from '../../campaign/store/checking.ts';
import { OBSERVATIONS_FILE } from '../../campaign/store/run-folder.ts';
import { nameOf, type Explanation } from '../../checker/linearizability/explain.ts';
import type { Operation } from '../../checker/linearizability/operations.ts';
import type { Violation } from '../../checker/oracle.ts';
import { describeBasis } from './findings.ts';
import { count, inColumns, present, seconds } from '../../model/words.ts';

export function describeCheck({ verdict, reason, findings, doubts, history, round }: CheckResult): string[] {
  const size = history && `${count(history.operations, 'operation')} on ${count(history.keys, 'key')}`;
  const leftOut = Object.entries(history?.leftOut ?? {}).map(([why, amount]) => `${amount} ${why}`);
  const whole = round
    ? 'a saved round'
    : history?.others && count(history.operations + history.others, 'operation');
  const { isWhole = true, savedVerdict = verdict } = round ?? {};
  return present([
    `${verdict}: ${reason ?? `${whole ? `${whole}; linearizability covers ` : ''}${size}`}`,
    round && `  ${describeBasis(round.basis)}`,
    ...findings.flatMap((finding) => [
      `  ${finding.summary} [${finding.oracle}/${finding.check}${finding.model ? `, ${finding.model}` : ''}]`,
      ...describeConflicts(finding),
    ]),
    ...doubts.filter((doubt) => doubt !== reason).map((doubt) => `  ${doubt}`),
    ...(history?.notes ?? []).map((note) => `  ${note}`),
    leftOut.length > 0 && `  not judged for linearizability: ${leftOut.join(', ')}`,
    !isWhole &&
      `  judged on its trace and history only: with no ${OBSERVATIONS_FILE}, crashes and final replicas are not known`,
    savedVerdict !== verdict && `  the verdict at the time was ${savedVerdict}`,
  ]);
}

/** The operations behind a finding of linearizability, a line each. Nothing for other findings. */
export function describeConflicts({ check, evidence }: Violation): string[] {
  if (check !== 'linearizability') return [];
  return (evidence.examples as Explanation[]).flatMap(({ summary, operations, isMinimal }, index) => [
    ...(index > 0 ? [`  ${summary}`] : []),
    ...inColumns(operations.map(cellsOf)).map((row) => `    ${row}`),
    ...(isMinimal ? [] : ['    (the last of the operations involved; not cut down to the fewest)']),
  ]);
}

function cellsOf(operation: Operation): string[] {
  const { line, endLine, process, node, ms, endMs, outcome } = operation;
  const times = [ms, endMs].filter((time) => typeof time === 'number').map((time) => seconds(time, 4));
  return [
    endLine === undefined ? `line ${line}` : `lines ${line}-${endLine}`,
    times.join(' to '),
    `process ${process}${typeof node === 'string' ? ` on ${node}` : ''}`,
    nameOf(operation),
    outcome,
  ];
}
