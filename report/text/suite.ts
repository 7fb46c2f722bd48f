/** The replays of a folder of findings, and how the terminal shows them. */
import { sumOfBases } from '../../model/records/basis.ts';
import type { Verdict } from '../../model/records/finding.ts';
import { describeBasis } from './basis.ts';
import type { ReplayResult } from '../events.ts';
import { count, inColumns } from '../words.ts';

export interface SuiteResult {
  /** `fail` if any replay failed, and otherwise `unknown` if any could not be judged. */
  readonly verdict: Verdict;
  readonly replays: readonly ReplayResult[];
  readonly out: string;
}

export function describeSuite({ verdict, replays, out }: SuiteResult): string[] {
  const countOf = (wanted: Verdict): number => replays.filter((each) => each.verdict === wanted).length;
  return [
    `${verdict}: ${count(replays.length, 'file')}: ${countOf('pass')} passed, ${countOf('fail')} failed, ${countOf('unknown')} unknown`,
    ...inColumns(replays.map((each) => [each.verdict, each.file, outcomeOf(each)])).map((row) => `  ${row}`),
    `  ${describeBasis(sumOfBases(replays.map(({ basis }) => basis)))}`,
    `  results in ${out}`,
  ];
}

function outcomeOf({ verdict, reason = '', reproduced, judged }: ReplayResult): string {
  if (verdict === 'unknown') return reason.split('\n', 1).join();
  const rate = `reproduced in ${reproduced} of ${count(judged, 'round')}`;
  return verdict === 'fail' && reproduced === 0 ? `${rate}, but failed in another way` : rate;
}
