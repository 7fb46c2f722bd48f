/** How a file spells each fault, for reading and for writing. */
import { z } from 'zod';
import { formatDuration } from '../model/parsing/duration.ts';
import { ANY_SCALAR, NO_VALUE, orShort, spelt } from '../model/parsing/json-schema.ts';
import { matchShape, messageKindSchema, writeMatch, writeNumber } from '../model/sequence/match.ts';
import type { NativeNames } from '../model/sequence/match.ts';
import { MAX_UINT64 } from '../model/message.ts';
import {
  bigInteger,
  duration,
  flag,
  integer,
  mapping,
  oneOf,
  reject,
  scalar,
  text,
} from '../model/parsing/schemas.ts';
import { DROP_METHODS } from '../model/sequence/sequence.ts';
import type { ClientOperation, Fault, NumberRewrite } from '../model/sequence/sequence.ts';
import { SYSTEM_FAULT_SCHEMAS, writeSystemFault } from './system.ts';

export const repeats = integer(1, 1_000_000);

const REORDER_LIMIT_MS = 1000;
const USUAL_KEY = 'x';

/** For a fault that can be named bare. With `shortFor`, a single value in place of its settings is that one. */
function optionalSettings<Settings>(settings: z.ZodType<Settings>, shortFor?: string): z.ZodType<Settings> {
  const schema = z.preprocess(
    (typed) => (shortFor === undefined || typeof typed === 'object' ? (typed ?? {}) : { [shortFor]: typed }),
    settings,
  );
  return orShort(schema, NO_VALUE, ...(shortFor === undefined ? [] : [ANY_SCALAR]));
}

function numberRewrite(kind: NumberRewrite['kind']): z.ZodType<Fault> {
  return mapping({
    add: bigInteger(-MAX_UINT64, MAX_UINT64).optional(),
    set: bigInteger(0n, MAX_UINT64).optional(),
  }).transform(({ add, set }, context): Fault => {
    if ((add === undefined) === (set === undefined)) return reject(context, 'expected either "add" or "set"');
    return { kind, change: add === undefined ? 'set' : 'add', amount: String(add ?? set) };
  });
}

/** Every client must be able to put a key into a URL or a line of text. */
const key = scalar('a key of at most 40 letters, digits, "-" and "_"', (typed) =>
  /^[\w-]{1,40}$/.test(typed) ? typed : undefined,
);

function clientOperation(kind: ClientOperation['kind']): z.ZodType<Fault> {
  return mapping({ node: text, key: key.default(USUAL_KEY), wait: flag.optional() }).transform(
    (settings): Fault => ({ kind, ...settings }),
  );
}

function holdSchema(names: NativeNames): z.ZodType<Fault> {
  const settings = mapping({ name: text.optional(), ...matchShape(names), overtake: flag.optional() });
  return optionalSettings(settings, 'name').transform(({ name, overtake, ...match }): Fault => ({
    kind: 'hold',
    name,
    match: Object.keys(match).length > 0 ? match : undefined,
    overtake,
  }));
}

function releaseSchema(names: NativeNames): z.ZodType<Fault> {
  const settings = mapping({
    hold: text.optional(),
    count: repeats.optional(),
    through: messageKindSchema(names).optional(),
  });
  return optionalSettings(settings, 'hold').transform((release, context): Fault =>
    release.count !== undefined && release.through !== undefined
      ? reject(context, 'expected "count" or "through", not both')
      : { kind: 'release', ...release },
  );
}

const resetSchema = optionalSettings(mapping({ node: text.optional(), peer: text.optional() })).transform(
  (ends, context): Fault =>
    ends.node === undefined && ends.peer !== undefined
      ? reject(context, '"peer" needs a "node"')
      : { kind: 'reset', ...ends },
);

const reorderSchema = optionalSettings(
  mapping({ behind: repeats.default(1), for: duration.default(REORDER_LIMIT_MS) }),
  'behind',
).transform(({ behind, for: forMs }): Fault => ({ kind: 'reorder', behind, forMs }));

export function faultSchema(names: NativeNames): z.ZodType<Fault> {
  const faults = {
    drop: oneOf('way to drop', DROP_METHODS)
      .nullable()
      .transform((by): Fault => (by ? { kind: 'drop', by } : { kind: 'drop' })),
    delay: duration.transform((ms): Fault => ({ kind: 'delay', ms })),
    duplicate: duration.nullable().transform((ms): Fault => ({ kind: 'duplicate', ms: ms ?? 0 })),
    reorder: reorderSchema,
    term: numberRewrite('term'),
    index: numberRewrite('index'),
    commit: numberRewrite('commit'),
    reject: flag.nullable().transform((value): Fault => ({ kind: 'reject', value: value ?? true })),
    granted: flag.nullable().transform((value): Fault => ({ kind: 'reject', value: value === false })),
    hold: holdSchema(names),
    release: releaseSchema(names),
    reset: resetSchema,
    read: clientOperation('read'),
    write: clientOperation('write'),
    cas: clientOperation('cas'),
    ...SYSTEM_FAULT_SCHEMAS,
  };
  const schema = z.preprocess(
    (fault) => (typeof fault === 'string' ? { [fault.toLowerCase()]: null } : fault),
    mapping(faults)
      .partial()
      .transform((named, context): Fault => {
        const [fault, ...others] = Object.values(named);
        return fault && others.length === 0 ? fault : reject(context, 'expected one fault in each list item');
      }),
  );
  return spelt(schema, (named) => {
    const bare = Object.keys(faults).filter((name) => schema.safeParse(name).success);
    return {
      anyOf: [
        { ...named, minProperties: 1, maxProperties: 1 },
        { type: 'string', enum: bare },
      ],
    };
  });
}

export function writeFault(fault: Fault): unknown {
  const bareOr = (settings: object): unknown =>
    Object.values(settings).some((value) => value !== undefined) ? { [fault.kind]: settings } : fault.kind;
  switch (fault.kind) {
    case 'drop':
      return fault.by ? { drop: fault.by } : 'drop';
    case 'delay':
      return { delay: formatDuration(fault.ms) };
    case 'duplicate':
      return fault.ms > 0 ? { duplicate: formatDuration(fault.ms) } : 'duplicate';
    case 'reorder':
      return { reorder: { behind: fault.behind, for: formatDuration(fault.forMs) } };
    case 'term':
    case 'index':
    case 'commit':
      return { [fault.kind]: { [fault.change]: writeNumber(fault.amount) } };
    case 'reject':
      return { reject: fault.value };
    case 'hold':
      return bareOr({ name: fault.name, ...writeMatch(fault.match ?? {}), overtake: fault.overtake });
    case 'release':
      return bareOr({ hold: fault.hold, count: fault.count, through: fault.through });
    case 'reset':
      return bareOr({ node: fault.node, peer: fault.peer });
    case 'read':
    case 'write':
    case 'cas':
      return { [fault.kind]: { node: fault.node, key: fault.key, wait: fault.wait } };
    default:
      return writeSystemFault(fault);
  }
}
