import { MIX_SIGN } from '../../workloads/names.ts';
import { episodesOf } from './episodes.ts';
import type { Scenario } from './scenario.ts';

/** Counts how often each pair of choices was made in one episode, since most defects need only two or three things at once. */
export class PairCoverage {
  readonly #counts = new Map<string, number>();

  add({ workload, motifs }: Scenario, times = 1): void {
    const pairs = episodesOf(motifs).flatMap((episode) => pairsOf(workload, episode));
    for (const pair of pairs) this.#counts.set(pair, (this.#counts.get(pair) ?? 0) + times);
  }

  /** 1 if all the pairs of its last episode are new, and near 0 if all are common. */
  noveltyOf({ workload, motifs }: Scenario): number {
    const pairs = pairsOf(workload, episodesOf(motifs).at(-1) ?? []);
    return pairs.reduce((sum, pair) => sum + 1 / (1 + (this.#counts.get(pair) ?? 0)), 0) / pairs.length;
  }
}

function pairsOf(workload: string, motifs: Scenario['motifs']): string[] {
  const choices = motifs.flatMap(({ motif, ...made }) => [
    motif,
    ...Object.entries(made).flatMap(([name, value]) =>
      typeof value === 'string' ? `${motif} ${name} ${value}` : [],
    ),
  ]);
  const labels = [...workload.split(MIX_SIGN), ...choices];
  return labels.flatMap((first, index) => labels.slice(index + 1).map((second) => `${first}, ${second}`));
}
