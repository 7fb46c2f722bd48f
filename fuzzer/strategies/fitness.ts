import { DEFAULT_WEIGHT } from '../../model/settings/points.ts';

/** The paper's equation 1: how often each state-change point was reached, times its weight. */
export function fitnessOf(
  counts: Readonly<Record<string, number>>,
  weights: Readonly<Record<string, number>>,
): number {
  return Object.entries(counts).reduce(
    (sum, [point, count]) => sum + count * (weights[point] ?? DEFAULT_WEIGHT),
    0,
  );
}
