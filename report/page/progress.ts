/** A campaign's rounds as rows, and what they say of the search. */
import { z } from 'zod';
import type { RoundRow, SearchYield } from './data.ts';

/** The label for rounds that no operator made. */
const NO_OPERATOR = 'random seed';

/** Asks for less than a resumed campaign does, so that the lines of every release can be read. */
export const journalLineSchema = z.object({
  round: z.number(),
  verdict: z.string(),
  reason: z.string().optional(),
  fitness: z.number().default(0),
  operator: z.string().default(NO_OPERATOR),
  parent: z.number().optional(),
  motifs: z.array(z.object({ motif: z.string() })).default([]),
  newStates: z.array(z.string()).optional(),
  stateChanges: z.record(z.string(), z.number()).default({}),
  sequence: z.array(z.unknown()).default([]),
  findings: z.array(z.object({ summary: z.string() })).default([]),
});

export type JournalLine = z.infer<typeof journalLineSchema>;

/** Sorted by round, since the lines of parallel rounds may be out of order. */
export function rowsOf(lines: readonly JournalLine[]): RoundRow[] {
  // Where the search does not say which states were new, the points that each round reached stand in for them.
  const namesStates = lines.some(({ newStates }) => newStates);
  const reached = new Set<string>();
  return lines
    .toSorted((one, other) => one.round - other.round)
    .map(({ round, verdict, fitness, operator, parent, ...line }) => {
      const newPoints = Object.keys(line.stateChanges).filter((point) => !reached.has(point));
      for (const point of newPoints) reached.add(point);
      return {
        round,
        verdict,
        fitness,
        operator,
        parent,
        motifs: [...new Set(line.motifs.map(({ motif }) => motif))],
        newStates: namesStates ? (line.newStates ?? []) : newPoints,
        outcome: line.reason ?? line.findings.map(({ summary }) => summary).join('; '),
        steps: line.sequence.map((step) => JSON.stringify(step)),
      };
    });
}

/** Groups the rounds by the names that `namesOf` gives each. The most used comes first. */
export function yieldOf(
  rows: readonly RoundRow[],
  namesOf: (row: RoundRow) => readonly string[],
): SearchYield[] {
  const fitnessOf = new Map(rows.map(({ round, fitness }) => [round, fitness]));
  const beatsParent = ({ parent = NaN, fitness }: RoundRow): boolean =>
    fitness > (fitnessOf.get(parent) ?? Infinity);
  return [...new Set(rows.flatMap(namesOf))]
    .map((name): SearchYield => {
      const own = rows.filter((row) => namesOf(row).includes(name));
      const hasParents = own.some(({ parent }) => parent !== undefined);
      return {
        name,
        rounds: own.length,
        withNewStates: own.filter(({ newStates }) => newStates.length > 0).length,
        fitterThanParent: hasParents ? own.filter(beatsParent).length : undefined,
        failed: own.filter(({ verdict }) => verdict === 'fail').length,
        meanFitness: own.reduce((sum, { fitness }) => sum + fitness, 0) / own.length,
      };
    })
    .sort((one, other) => other.rounds - one.rounds);
}
