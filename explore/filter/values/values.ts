/** What an expression of a filter can come to, for all routes at once. */
import { formatPrefix, type Prefix } from '../../../model/bgp.ts';
import type { Place } from '../../config/tokens.ts';
import { FALSE, TRUE, type Bdd } from '../../symbolic/bdd.ts';
import type { Theory } from '../../symbolic/attributes/facts.ts';
import type { MaskItem, PathEnd, PathView } from '../../symbolic/attributes/path-tests.ts';
import { maskKey, viewKey } from '../../symbolic/attributes/paths.ts';
import type { Pattern } from '../../symbolic/prefixes/patterns.ts';
import type { Ranges } from '../../symbolic/ranges.ts';
import type { RouteSpace } from '../../symbolic/space.ts';
import type { CommunityList } from './community-list.ts';

/** Addresses are numbered as in symbolic/attributes/numbers.ts, and communities as in communities.ts there. */
export type NumberType = 'int' | 'ip' | 'pair' | 'ec' | 'lc' | `enum ${string}`;

/** Where a number that differs from route to route comes from. */
export type Source =
  | { readonly of: 'prefix-length' }
  | { readonly of: 'prefix-address'; readonly kept: number }
  | { readonly of: 'path'; readonly view: PathView; readonly part: PathEnd | 'len' }
  | { readonly of: 'communities'; readonly among: Ranges }
  | { readonly of: 'attribute'; readonly name: string; readonly theory: Theory<Ranges> };

/** A construct that the interpreter does not support, and where it is written. */
export interface Unsupported {
  readonly place: Place;
  readonly what: string;
}

export interface Fixed {
  readonly kind: 'fixed';
  readonly type: NumberType;
  readonly value: bigint;
}

export interface Varying {
  readonly kind: 'varying';
  readonly type: NumberType;
  readonly source: Source;
  /** Added to the source, as BIRD adds: modulo 2^32. */
  readonly offset: bigint;
}

export type Value =
  | Fixed
  | Varying
  | { readonly kind: 'void' }
  /** A run-time error, which rejects the route. */
  | { readonly kind: 'error' }
  /** It may be stored and passed on. Only a branch on it makes the verdict unknown. */
  | ({ readonly kind: 'opaque' } & Unsupported)
  | { readonly kind: 'bool'; readonly when: Bdd }
  | { readonly kind: 'string'; readonly text: string }
  /** Without a `prefix`, it is the route's own. */
  | { readonly kind: 'prefix'; readonly prefix?: Prefix }
  | { readonly kind: 'bgppath'; readonly view: PathView; readonly isDefined: boolean }
  | { readonly kind: 'bgpmask'; readonly items: readonly MaskItem[] }
  | { readonly kind: 'list'; readonly list: CommunityList }
  /** The empty set has no `type`. */
  | { readonly kind: 'set'; readonly type?: NumberType; readonly members: Ranges }
  | { readonly kind: 'prefix set'; readonly patterns: readonly Pattern[] };

/** Each route that reaches the expression has the value of exactly one case. */
export type Cases = readonly { readonly when: Bdd; readonly value: Value }[];

/** What an operator needs beside its operands. */
export interface OperatorSite {
  readonly space: RouteSpace;
  readonly place: Place;
}

export const VOID: Value = { kind: 'void' };
export const ERROR: Value = { kind: 'error' };

/** The value of an attribute that depends on more than the configuration and the UPDATE, or that is rarely tested. */
export const UNMODELLED: Value = { kind: 'opaque', place: { file: '', line: 0 }, what: 'an attribute' };

export const LIST_TYPES = { pair: 'clist', ec: 'eclist', lc: 'lclist' } as const;

export function always(value: Value): Cases {
  return [{ when: TRUE, value }];
}

export function bool(when: Bdd): Value {
  return { kind: 'bool', when };
}

export function truth(holds: boolean): Value {
  return bool(holds ? TRUE : FALSE);
}

export function fixed(type: NumberType, value: bigint | number): Fixed {
  return { kind: 'fixed', type, value: BigInt(value) };
}

export function varying(type: NumberType, source: Source): Varying {
  return { kind: 'varying', type, source, offset: 0n };
}

export function opaque({ place }: Pick<OperatorSite, 'place'>, what: string): Value {
  return { kind: 'opaque', place, what };
}

export function isNumber<Type extends NumberType>(
  value: Value | undefined,
  type?: Type,
): value is (Fixed | Varying) & { readonly type: Type } {
  return (
    (value?.kind === 'fixed' || value?.kind === 'varying') && (type === undefined || value.type === type)
  );
}

/** Whether BIRD lets the value be stored in a variable that is declared with this type. */
export function fits(value: Value, type: string): boolean {
  if (value.kind === 'opaque') return true;
  if (value.kind === 'void') return false;
  if (type === 'any') return true;
  if (isNumber(value)) return value.type.split(' ')[0] === type || (value.type === 'ip' && type === 'quad');
  if (value.kind === 'list') return LIST_TYPES[value.list.kind] === type;
  if (value.kind === 'set') return type === 'prefix set' ? !value.type : type.endsWith(' set');
  return value.kind === type;
}

export function sourceKey(source: Source): string {
  switch (source.of) {
    case 'prefix-length':
      return source.of;
    case 'prefix-address':
      return `${source.of} ${source.kept}`;
    case 'path':
      return `${source.part} ${viewKey(source.view)}`;
    case 'communities':
      return `${source.of} ${source.among.key}`;
    case 'attribute':
      return source.name;
  }
}

/** Values with the same key are one case. Booleans and lists have one key for each type, and are merged inside. */
export function keyOf(value: Value): unknown {
  switch (value.kind) {
    case 'fixed':
      return `${value.type} ${value.value}`;
    case 'varying':
      return `${sourceKey(value.source)} + ${value.offset}`;
    case 'string':
      return `"${value.text}`;
    case 'prefix':
      return value.prefix ? formatPrefix(value.prefix) : 'net';
    case 'bgppath':
      return `path ${viewKey(value.view)} ${value.isDefined}`;
    case 'bgpmask':
      return `mask ${maskKey(value.items)}`;
    case 'list':
      return LIST_TYPES[value.list.kind];
    case 'opaque':
      return value.place;
    case 'set':
    case 'prefix set':
      return value;
    default:
      return value.kind;
  }
}
