/** Empty values and path masks, which the parser cannot evaluate by itself. */
import type { MaskPart } from '../../config/syntax.ts';
import type { CommunityKind } from '../../symbolic/attributes/communities.ts';
import type { MaskItem } from '../../symbolic/attributes/path-tests.ts';
import { INTEGERS, Ranges } from '../../symbolic/ranges.ts';
import type { RouteSpace } from '../../symbolic/space.ts';
import { CommunityList } from './community-list.ts';
import { ERROR, LIST_TYPES, opaque, VOID, type OperatorSite, type Value } from './values.ts';

/** What an attribute of this type reads as when the route does not have it. */
export function emptyValue(space: RouteSpace, type: string): Value {
  if (type === 'bgppath') {
    return { kind: 'bgppath', view: { front: [], removed: INTEGERS }, isDefined: false };
  }
  const kind = (Object.keys(LIST_TYPES) as CommunityKind[]).find((each) => LIST_TYPES[each] === type);
  return kind ? { kind: 'list', list: CommunityList.empty(space, kind) } : VOID;
}

/** `values` are those of the parts that are expressions. */
export function makeMask(site: OperatorSite, parts: readonly MaskPart[], values: readonly Value[]): Value {
  const items: MaskItem[] = [];
  const left = [...values];
  for (const part of parts) {
    const value = typeof part === 'string' ? undefined : left.shift();
    const previous = items.at(-1);
    if (part === '*') items.push('any-run');
    else if (part === '?') items.push({ among: INTEGERS, repeats: false });
    else if (part === '+' && typeof previous === 'object') {
      items[items.length - 1] = { ...previous, repeats: true };
    } else if (value?.kind === 'fixed' && value.type === 'int') {
      items.push({ among: Ranges.only(value.value), repeats: false });
    } else if (value?.kind === 'set' && (value.type ?? 'int') === 'int') {
      items.push({ among: value.members, repeats: false });
    } else return !value || value.kind === 'varying' ? opaque(site, 'this path mask') : ERROR;
  }
  return { kind: 'bgpmask', items };
}
