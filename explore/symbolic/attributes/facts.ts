/** What a filter can ask about a route's attributes. Each fact is one variable of the decision diagrams. */
import type { Route } from '../../../model/bgp.ts';
import type { Place } from '../../config/tokens.ts';
import { LARGEST_INTEGER, type Ranges } from '../ranges.ts';
import type { StepBudget } from '../too-hard.ts';

/** A route, with what it assumes about ROA tables whose contents we do not have. */
export interface Sample extends Route {
  readonly assumed?: ReadonlySet<string>;
}

/** As in an SMT solver: a kind of fact, with its own solver. Facts of different theories are independent. */
export interface Theory<Question> {
  key(question: Question): string;
  holds(question: Question, sample: Sample): boolean;
  /** Changes only its own part of `near`. Returns nothing if the answers contradict each other. */
  satisfy(answers: readonly Answer<Question>[], near: Sample, budget: StepBudget): Sample | undefined;
  /** In BIRD's filter language, as far as that goes. */
  describe(answer: Answer<Question>): string;
}

export interface Answer<Question> {
  readonly question: Question;
  readonly holds: boolean;
}

export function describeMatch(
  subject: string,
  holds: boolean,
  set: Ranges,
  format?: (value: bigint) => string,
): string {
  const [[low, high] = [], second] = set.items;
  if (!format && !second && low !== high) {
    if (low === 0n) return `${subject} ${holds ? '<=' : '>'} ${high}`;
    if (high === LARGEST_INTEGER) return `${subject} ${holds ? '>=' : '<'} ${low}`;
  }
  const text = set.describe(format);
  const isOneValue = set.at(1) === undefined && !set.isEmpty;
  return `${subject} ${holds ? '' : '!'}${isOneValue ? `= ${text.slice(1, -1)}` : `~ ${text}`}`;
}

/** That a ROA table whose contents we do not have covers the route's prefix, or authorises an origin for it. */
export interface Assumption {
  readonly table: string;
  /** Of a `roa_check` that depends on it. */
  readonly place: Place;
  /** Tells the origins of different checks apart. Without it, the assumption is that the prefix is covered. */
  readonly origin?: string;
}

const nameOf = ({ table, origin }: Assumption): string => `${table} ${origin}`;

/** Assumptions never contradict each other. */
export const ASSUMPTIONS: Theory<Assumption> = {
  key: nameOf,
  holds: (assumption, { assumed }) => assumed?.has(nameOf(assumption)) ?? false,
  satisfy: (answers, near) => ({
    ...near,
    assumed: new Set(answers.filter(({ holds }) => holds).map(({ question }) => nameOf(question))),
  }),
  describe: ({ question: { table, origin }, holds }) =>
    `${holds ? 'a' : 'no'} ROA in ${table} ${origin === undefined ? 'covers' : 'authorises'} it`,
};
