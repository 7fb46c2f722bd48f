import { MIX_SIGN } from '../../workloads/names.ts';
import type { Plot } from './plot.ts';

/** Remembers which choices have met in a round, because most defects need just two or three things at once. */
export class Variety {
  readonly #meetings = new Map<string, number>();

  add(plot: Plot, times = 1): void {
    for (const pair of pairsOf(plot)) this.#meetings.set(pair, (this.#meetings.get(pair) ?? 0) + times);
  }

  /** From near 0, if all its choices have often met, to 1 if no two have. */
  freshnessOf(plot: Plot): number {
    const pairs = pairsOf(plot);
    return pairs.reduce((sum, pair) => sum + 1 / (1 + (this.#meetings.get(pair) ?? 0)), 0) / pairs.length;
  }
}

function pairsOf({ workload, motifs }: Plot): string[] {
  const choices = motifs.flatMap(({ motif, ...made }) => [
    motif,
    ...Object.entries(made).flatMap(([name, value]) =>
      typeof value === 'string' ? `${motif} ${name} ${value}` : [],
    ),
  ]);
  const labels = [...workload.split(MIX_SIGN), ...choices];
  return labels.flatMap((first, index) => labels.slice(index + 1).map((second) => `${first}, ${second}`));
}
