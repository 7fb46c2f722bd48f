/** What a verdict rests on, and how much of it a `pass` needs. */
import { z } from 'zod';

const countsSchema = z.object({
  /** The clients' operations, or the runs of the user's workload program. */
  operations: z.int(),
  succeeded: z.int(),
  decoded: z.int(),
  /** The messages that passed as plain bytes. */
  unread: z.int(),
  steps: z.int(),
  fired: z.int(),
  /** The steps' faults that touched something. */
  faults: z.int(),
});

export const basisSchema = countsSchema.extend({
  /** What the client gave no means to check. Absent if there is nothing. */
  unchecked: z.array(z.string()).optional(),
});

export type Basis = Readonly<z.infer<typeof basisSchema>>;

/** A member on which no operation succeeded, as on a learner. */
export interface RefusingMember {
  readonly node: string;
  readonly operations: number;
  /** A typical one. */
  readonly error: string;
}

export function sumOfBases(bases: readonly Basis[]): Basis {
  const sums = countsSchema
    .keyof()
    .options.map((name) => [name, bases.reduce((sum, basis) => sum + basis[name], 0)]);
  const unchecked = [...new Set(bases.flatMap((basis) => basis.unchecked ?? []))];
  return { ...(Object.fromEntries(sums) as Basis), ...(unchecked.length > 0 && { unchecked }) };
}

/** The members that refused everything in one more round too. `before` is absent in the first. */
export function stillRefusing(
  before: readonly RefusingMember[] | undefined,
  now: readonly RefusingMember[],
): readonly RefusingMember[] {
  if (!before) return now;
  return before.flatMap((member) =>
    now
      .filter(({ node }) => node === member.node)
      .map(({ operations }) => ({ ...member, operations: member.operations + operations })),
  );
}

/** Why a series of rounds with no failure is still no pass, if that is so: two rounds in three must have been judged. */
export function whyTooFewJudged(judged: number, rounds: number, lastReason?: string): string | undefined {
  if (rounds === 0) return 'no round was run';
  if (3 * judged >= 2 * rounds) return undefined;
  if (judged === 0 && lastReason !== undefined) return lastReason;
  const cause = lastReason === undefined ? '' : `; of the last other one: ${lastReason}`;
  return `only ${judged} of ${rounds} rounds could be judged${cause}`;
}
