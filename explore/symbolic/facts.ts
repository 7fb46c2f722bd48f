/** What a filter can ask about a route's attributes. Each fact is one variable of the decision diagrams. */
import type { Route } from '../../model/bgp.ts';
import { formatPlace } from '../config/tokens.ts';
import type { Place } from '../config/tokens.ts';
import type { Ranges } from './ranges.ts';

/** A route, with what it takes for granted about ROA tables whose contents we do not have. */
export interface Sample extends Route {
  readonly assumed?: ReadonlySet<string>;
}

/** Facts that bear on one another, and on no other. */
export interface Topic<Question> {
  key(question: Question): string;
  holds(question: Question, sample: Sample): boolean;
  /** Changes only its own part of `near`. Returns nothing if the answers contradict each other. */
  satisfy(answers: readonly Answer<Question>[], near: Sample): Sample | undefined;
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
  const text = set.describe(format);
  const isOneValue = set.at(1) === undefined && !set.isEmpty;
  return `${subject} ${holds ? '' : '!'}${isOneValue ? `= ${text.slice(1, -1)}` : `~ ${text}`}`;
}

/** That a ROA table whose contents we do not have covers, or authorises, the route that one `roa_check` asks about. */
export interface Assumption {
  readonly table: string;
  readonly place: Place;
  readonly that: 'covers' | 'authorises';
}

const nameOf = ({ table, place, that }: Assumption): string =>
  `${table} ${that} the route at ${formatPlace(place)}`;

/** None excludes another. */
export const ASSUMPTIONS: Topic<Assumption> = {
  key: nameOf,
  holds: (assumption, { assumed }) => assumed?.has(nameOf(assumption)) ?? false,
  satisfy: (answers, near) => ({
    ...near,
    assumed: new Set(answers.filter(({ holds }) => holds).map(({ question }) => nameOf(question))),
  }),
  describe: ({ question: { table, that }, holds }) => `${holds ? 'a' : 'no'} ROA in ${table} ${that} it`,
};
