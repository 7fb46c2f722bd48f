/** How the terminal shows the replays of a folder of findings. */
import { sumOfBases } from '../../model/records/basis.ts';
import type { Verdict } from '../../model/records/finding.ts';
import { describeBasis } from './basis.ts';
import type { ReplayResult, SuiteResult } from '../events.ts';
import { count, inColumns } from '../../model/words.ts';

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
