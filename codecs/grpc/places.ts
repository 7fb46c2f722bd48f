/** Finds, reads and writes the fields that the settings name, in a decoded message. */
import protobuf from 'protobufjs';
import type { Fields } from '../../model/message.ts';
import type { GrpcSettings, Meaning } from './settings.ts';

export type Values = Record<string, unknown>;

export interface Decoded {
  readonly type: protobuf.Type;
  readonly values: Values;
}

/** A message, and then those that enclose it. An envelope may hold the term for the vote inside it. */
export type Scope = readonly Decoded[];

export interface Place {
  readonly field: protobuf.Field;
  readonly values: Values;
  /** For an enum that serves as a bool, as in `result=SUCCESS`: the value that means true. */
  readonly truth?: string;
}

export type FieldNames = NonNullable<GrpcSettings['fields']>;

const isWhole = ({ type, repeated, map }: protobuf.Field): boolean =>
  /^[us]?(int|fixed)(32|64)$/.test(type) && !repeated && !map;

const isOf =
  (...types: string[]) =>
  ({ type, repeated, map }: protobuf.Field): boolean =>
    types.includes(type) && !repeated && !map;

const NUMBER = { what: 'a whole number', fits: isWhole };
const FLAG = { what: "a bool; name an enum's value as FIELD=VALUE", fits: isOf('bool') };

export const KINDS: Readonly<Record<Meaning, { what: string; fits: (field: protobuf.Field) => boolean }>> = {
  term: NUMBER,
  index: NUMBER,
  'log-term': NUMBER,
  commit: NUMBER,
  entries: { what: 'repeated', fits: ({ repeated }) => repeated },
  data: { what: 'bytes or a string', fits: isOf('bytes', 'string') },
  accepted: FLAG,
  rejected: FLAG,
  group: {
    what: 'a whole number, a string or bytes',
    fits: (field) => isWhole(field) || isOf('string', 'bytes')(field),
  },
};

/** The fields along a name such as `header.term`, if the type has them and the last can have that meaning. */
export function pathIn(type: protobuf.Type, name: string, meaning: Meaning): protobuf.Field[] | undefined {
  const [step = '', ...rest] = name.split('.');
  const [first = '', truth] = step.split('=');
  const field = Object.hasOwn(type.fields, first) ? type.fields[first] : undefined;
  if (!field) return undefined;
  if (truth !== undefined) {
    return KINDS[meaning] === FLAG && Object.hasOwn(valuesOf(field), truth) ? [field] : undefined;
  }
  if (rest.length === 0) return KINDS[meaning].fits(field) ? [field] : undefined;
  const inner = field.repeated ? undefined : messageTypeOf(field);
  const path = inner && pathIn(inner, rest.join('.'), meaning);
  return path && [field, ...path];
}

/** An enum's numbers by name. None for another field. */
function valuesOf({ resolvedType }: protobuf.Field): Readonly<Record<string, number>> {
  return resolvedType instanceof protobuf.Enum ? resolvedType.values : {};
}

export function messageTypeOf({ resolvedType, map }: protobuf.Field): protobuf.Type | undefined {
  return resolvedType instanceof protobuf.Type && !map ? resolvedType : undefined;
}

export function placeOf(meaning: Meaning, names: FieldNames, scope: Scope): Place | undefined {
  for (const { type, values: outermost } of scope) {
    for (const name of names[meaning] ?? []) {
      const path = pathIn(type, name, meaning) ?? [];
      const field = path.pop();
      const values = path.reduce<Values | null>(
        (holder, step) => holder?.[step.name] as Values | null,
        outermost,
      );
      if (field && values) return { field, values, truth: name.split('=')[1] };
    }
  }
  return undefined;
}

/** What protobufjs makes of a scalar. */
type Scalar = { toString(): string } | null;

export function textAt({ field, values }: Place): string {
  return ((values[field.name] as Scalar) ?? (field.typeDefault as Scalar) ?? '').toString();
}

export function isTrueAt(place: Place): boolean {
  return textAt(place) === String(place.truth === undefined || valuesOf(place.field)[place.truth]);
}

export function bytesAt({ field, values }: Place): Buffer {
  return Buffer.from((values[field.name] as string | Uint8Array | null) ?? '');
}

/** For a message that names none. */
export const ONLY_GROUP = 'raft';

export function groupIn(names: FieldNames, scope: Scope): string {
  const place = placeOf('group', names, scope);
  if (!place) return ONLY_GROUP;
  return place.field.type === 'bytes' ? bytesAt(place).toString('hex') : textAt(place);
}

export function numberAt(place: Place): bigint {
  return BigInt(textAt(place));
}

/** An enum is made false with the first of its other values. */
export function writeFlagAt(place: Place, flag: boolean): void {
  const { field, values, truth } = place;
  if (isTrueAt(place) === flag) return;
  const [, number] = Object.entries(valuesOf(field)).find(([name]) => (name === truth) === flag) ?? [];
  values[field.name] = number ?? flag;
}

/** A number wraps around to fit its field. */
export function writeNumberAt({ field, values }: Place, value: bigint): void {
  const bits = field.long ? 64 : 32;
  const fitted = /^(uint|fixed)/.test(field.type) ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value);
  values[field.name] = field.long ? String(fitted) : Number(fitted);
}

/** Strings and bytes stay out of the trace, since they hold the users' data. The term has a place of its own there. */
export function isTraced(field: protobuf.Field): boolean {
  const isEnum = field.resolvedType instanceof protobuf.Enum && !field.repeated && !field.map;
  return field.name !== 'term' && (isEnum || isWhole(field) || FLAG.fits(field));
}

export function fieldsOf(scope: Scope): Fields {
  const fields: Fields = {};
  for (const { type, values } of scope) {
    for (const field of type.fieldsArray.filter(isTraced)) {
      const text = textAt({ field, values });
      if (field.resolvedType instanceof protobuf.Enum) {
        fields[field.name] ??= field.resolvedType.valuesById[Number(text)] ?? text;
      } else fields[field.name] ??= field.type === 'bool' ? text === 'true' : text;
    }
  }
  return fields;
}
