import { lastMomentOf } from '../../model/records/evidence.ts';
import type { FaultSubject } from '../../model/records/fault-record.ts';
import type { BriefFinding } from '../../model/records/finding.ts';
import { episodesOf, joinEpisodes, type Episode } from '../../model/sequence/episodes.ts';
import type { Step } from '../../model/sequence/sequence.ts';
import type { RoundSpec } from '../../agent/protocol.ts';
import type { Reproducer } from './finding-file.ts';

interface StepsAndFindings {
  readonly findings: readonly (BriefFinding & { readonly evidence?: unknown })[];
  readonly steps: readonly { readonly fired: number; readonly firedMs?: number }[];
  readonly touchedNothing: readonly FaultSubject[];
}

/**
 * Cuts a round's sequence down to the steps that fired. A replay must carry out every step to pass, so the reproducer
 * asks for no more than was done. `stepMs` is how long the round waited for a step to fire.
 */
export function reproducerOf(spec: RoundSpec, outcome: StepsAndFindings, stepMs: number): Reproducer {
  const { findings, steps, touchedNothing } = outcome;
  const firings = steps.map(({ fired }) => fired);
  const marked = spec.sequence.map((step, index) =>
    touchedNothing.some((fault) => fault.step === index) ? { ...step, optional: true } : step,
  );
  const episodes = episodesOf(marked).map((episode) =>
    asFired(episode, firings.splice(0, episode.steps.length), stepMs),
  );
  const shownMs = Math.min(...findings.map(({ evidence }) => lastMomentOf(evidence)));
  const before = steps.filter(({ firedMs = Infinity }) => firedMs <= shownMs).length;
  const sequence = joinEpisodes(episodes);
  const shownByStep = before < sequence.length && shownMs < Infinity ? Math.max(before - 1, 0) : undefined;
  return { spec: { ...spec, sequence }, seen: findings, shownByStep };
}

function asFired({ steps, repeat }: Episode, firings: readonly number[], stepMs: number): Episode {
  const reached = firings.findLastIndex((fired) => fired > 0) + 1;
  // The round waited for the next firing in vain, and the failure may have needed that time.
  const awaited = steps.find(({ times }, index) => index >= reached - 1 && (firings[index] ?? 0) < times);
  const lingerMs = awaited && (awaited.when.kind === 'after' ? awaited.when.ms : stepMs);
  const fired = steps.slice(0, reached).map((step, index): Step => ({
    ...step,
    times: Math.min(step.times, firings[index] || 1),
    ...(index === reached - 1 && lingerMs && { lingerMs: Math.max(lingerMs, step.lingerMs ?? 0) }),
  }));
  return { steps: fired, repeat };
}
