/** `roa_check`. */
import { groups } from 'd3-array';
import type { Roa } from '../../config/syntax.ts';
import { FALSE, type Bdd } from '../../symbolic/bdd.ts';
import { ASSUMPTIONS } from '../../symbolic/attributes/facts.ts';
import { andLonger, type Pattern } from '../../symbolic/prefixes/patterns.ts';
import { Ranges } from '../../symbolic/ranges.ts';
import { enumValue } from '../values/enums.ts';
import { isAmong } from './numbers.ts';
import { ERROR, isNumber, keyOf, opaque } from '../values/values.ts';
import type { Cases, OperatorSite, Value } from '../values/values.ts';

export interface RoaTable {
  readonly name: string;
  readonly roas: readonly Roa[];
  /** False if it gets more than these at run time, as from an RPKI cache. */
  readonly isComplete: boolean;
}

export function checkRoas(site: OperatorSite, table: RoaTable, net: Value, origin: Value): Value | Cases {
  const { space, place } = site;
  if (net.kind !== 'prefix' || !isNumber(origin, 'int')) return ERROR;
  if (net.prefix) return opaque(site, "`roa_check` of a prefix that is not the route's");
  // An authorisation for AS 0 says that nobody may announce the prefix.
  const byOrigin = groups(table.roas, ({ as }) => as).filter(([as]) => as !== 0);
  const patternOf = ({ prefix, longest }: Roa): Pattern => ({ prefix, shortest: prefix.length, longest });
  const assume = (authorised?: string): Bdd =>
    table.isComplete ? FALSE : space.ask(ASSUMPTIONS, { table: table.name, place, origin: authorised });
  const valid = space.any([
    ...byOrigin.map(([as, roas]) =>
      space.and(space.trie.matching(roas.map(patternOf)), isAmong(space, origin, Ranges.only(as))),
    ),
    assume(String(keyOf(origin))),
  ]);
  const covered = space.any([
    space.trie.matching(table.roas.map(({ prefix }) => andLonger(prefix))),
    assume(),
    valid,
  ]);
  return [
    { when: valid, value: enumValue('ROA_VALID') },
    { when: space.minus(covered, valid), value: enumValue('ROA_INVALID') },
    { when: space.not(covered), value: enumValue('ROA_UNKNOWN') },
  ];
}
