/** Makes a failing sequence smaller. Timing decides whether a failure shows, so every candidate gets several rounds. */
import type { FaultDescriptor } from '../../faults/descriptor.ts';
import type { Sequence, Transport } from '../../model/sequence/sequence.ts';
import { reductionsFor } from './reductions.ts';

/** One lucky round must not trade a sequence that nearly always fails for one that hardly ever does. */
const HITS_NEEDED = 3;
const MOST_MISSES = 10;

/** What a round says about a sequence. `fired` counts each step's firings. */
export type Trial = { readonly shows: boolean; readonly fired: readonly number[] } | 'stop';

export interface Shrinking {
  readonly transport: Transport;
  /** The built-in faults if absent. */
  readonly descriptors?: readonly FaultDescriptor[];
  /** Leaving out one step can leave another without the name that it uses. */
  isWellFormed(sequence: Sequence): boolean;
  attempt(sequence: Sequence): Promise<Trial>;
  onSmaller?(sequence: Sequence): void;
}

export interface Shrunk {
  readonly sequence: Sequence;
  /** `minimal` if every reduction was tried, `stopped` if the rounds ran out first, `unseen` if the original never failed. */
  readonly outcome: 'minimal' | 'stopped' | 'unseen';
}

interface Score {
  hits: number;
  misses: number;
  /** The most firings of each step in a round that failed. */
  fired: number[];
  isStopped: boolean;
}

export async function shrink(original: Sequence, shrinking: Shrinking): Promise<Shrunk> {
  const baseline = await score(original, MOST_MISSES, shrinking);
  if (baseline.hits === 0) return { sequence: original, outcome: baseline.isStopped ? 'stopped' : 'unseen' };

  const accepted = [baseline];
  /** How many misses each sequence was allowed. One is tried again if the failure has since proved less reliable. */
  const tried = new Map([[JSON.stringify(original), Infinity]]);
  const firedOnly = (): Sequence[] => [asFired(original, baseline.fired)];
  let sequence = original;
  const reductions = reductionsFor(original.length, shrinking.transport, shrinking.descriptors);
  for (const reduce of [firedOnly, ...reductions]) {
    for (let place = 0, candidate; (candidate = reduce(sequence)[place]);) {
      const text = JSON.stringify(candidate);
      const mostMisses = missesAllowed(accepted);
      if (mostMisses <= (tried.get(text) ?? 0) || !shrinking.isWellFormed(candidate)) {
        place++;
        continue;
      }
      const result = await score(candidate, mostMisses, shrinking);
      if (result.isStopped) return { sequence, outcome: 'stopped' };
      tried.set(text, result.hits === HITS_NEEDED ? Infinity : mostMisses);
      if (result.hits === HITS_NEEDED) {
        sequence = candidate;
        accepted.push(result);
        shrinking.onSmaller?.(sequence);
      }
    }
  }
  return { sequence, outcome: 'minimal' };
}

/** A candidate may miss about twice as often as the sequences before it did. */
function missesAllowed(accepted: readonly Score[]): number {
  const sum = (part: 'hits' | 'misses'): number => accepted.reduce((total, each) => total + each[part], 0);
  return Math.min(2 + Math.ceil((2 * HITS_NEEDED * sum('misses')) / sum('hits')), MOST_MISSES);
}

/** Leaves out the steps and the repeats that no failing round came to. */
function asFired(sequence: Sequence, fired: readonly number[]): Sequence {
  return sequence
    .map((step, index) => ({ ...step, times: fired[index] ?? 0 }))
    .filter(({ times }) => times > 0);
}

async function score(sequence: Sequence, mostMisses: number, shrinking: Shrinking): Promise<Score> {
  const tally: Score = { hits: 0, misses: 0, fired: sequence.map(() => 0), isStopped: false };
  while (tally.hits < HITS_NEEDED && tally.misses < mostMisses) {
    const trial = await shrinking.attempt(sequence);
    if (trial === 'stop') return { ...tally, isStopped: true };
    if (trial.shows) {
      tally.hits++;
      tally.fired = tally.fired.map((most, step) => Math.max(most, trial.fired[step] ?? 0));
    } else {
      tally.misses++;
    }
  }
  return tally;
}
