import type { RecoveryReport, Churn } from '../../model/records/observations.ts';
import { until } from '../until.ts';

export interface QuietParts {
  readonly ongoing: () => Churn[];
  readonly limitMs: number;
  readonly signal: AbortSignal;
}

/** Waits until a cluster that has recovered is also quiet, and adds to the recovery whatever never stopped. */
export async function awaitQuiet(recovery: RecoveryReport, parts: QuietParts): Promise<RecoveryReport> {
  const { ongoing, limitMs, signal } = parts;
  // Churn is to be expected of a cluster that has not recovered, and one defect should be one finding.
  if (!hasRecovered(recovery)) return recovery;
  if (await until(() => ongoing().length === 0, limitMs, signal)) return recovery;
  // What began only just before the deadline has had no time to end.
  return { ...recovery, churn: ongoing().filter(({ lastedMs }) => lastedMs >= limitMs / 2) };
}

function hasRecovered({ committed, replicas, check }: RecoveryReport): boolean {
  return committed && replicas.every(({ values }) => values) && (!check || check.status === 0);
}
