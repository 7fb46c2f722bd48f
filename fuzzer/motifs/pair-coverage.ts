import { MIX_SIGN } from '../../workloads/names.ts';
import type { Scenario } from './scenario.ts';

/** Counts how often each pair of choices was made in one round, since most defects need only two or three things at once. */
export class PairCoverage {
  readonly #counts = new Map<string, number>();

  add(scenario: Scenario, times = 1): void {
    for (const pair of pairsOf(scenario)) this.#counts.set(pair, (this.#counts.get(pair) ?? 0) + times);
  }

  /** 1 if all its pairs are new, and near 0 if all are common. */
  noveltyOf(scenario: Scenario): number {
    const pairs = pairsOf(scenario);
    return pairs.reduce((sum, pair) => sum + 1 / (1 + (this.#counts.get(pair) ?? 0)), 0) / pairs.length;
  }
}

function pairsOf({ workload, motifs }: Scenario): string[] {
  const choices = motifs.flatMap(({ motif, ...made }) => [
    motif,
    ...Object.entries(made).flatMap(([name, value]) =>
      typeof value === 'string' ? `${motif} ${name} ${value}` : [],
    ),
  ]);
  const labels = [...workload.split(MIX_SIGN), ...choices];
  return labels.flatMap((first, index) => labels.slice(index + 1).map((second) => `${first}, ${second}`));
}
