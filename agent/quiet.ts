import type { Aftermath, Unrest } from '../model/records/observations.ts';
import { until } from './until.ts';

export interface QuietParts {
  readonly ongoing: () => Unrest[];
  readonly limitMs: number;
  readonly signal: AbortSignal;
}

/** Waits until a cluster that has recovered is also quiet, and adds to the aftermath whatever never stopped. */
export async function awaitQuiet(aftermath: Aftermath, parts: QuietParts): Promise<Aftermath> {
  const { ongoing, limitMs, signal } = parts;
  // Unrest is to be expected of a cluster that has not recovered, and one defect should be one finding.
  if (!hasRecovered(aftermath)) return aftermath;
  if (await until(() => ongoing().length === 0, limitMs, signal)) return aftermath;
  // What began only just before the deadline has had no time to end.
  return { ...aftermath, unrest: ongoing().filter(({ lastedMs }) => lastedMs >= limitMs / 2) };
}

function hasRecovered({ committed, replicas, check }: Aftermath): boolean {
  return committed && replicas.every(({ values }) => values) && (!check || check.status === 0);
}
