/** The `http` block of `x-conan`. What it reads into is plain data, since it travels to the agent. */
import { METHODS, validateHeaderName, validateHeaderValue } from 'node:http';
import { z } from 'zod';
import { attempt } from '../../model/errors.ts';
import { ANY_SCALAR, orShort, spelt } from '../../model/parsing/json-schema.ts';
import { flag, integer, mapping, reject, scalar, text } from '../../model/parsing/schemas.ts';
import { allEntriesOf, textsIn } from '../../model/parsing/yaml-data.ts';
import { placeholdersIn, type Blank, type Json } from './template.ts';

const isMapping = (input: unknown): boolean => typeof input === 'object' && input !== null;

const requestLine = scalar(
  'a method and a path with no host, such as "GET /key/{key}"',
  (typed) => {
    const [, word = '', path] = /^\s*([A-Za-z]+)\s+(\/[!"$-~]*)\s*$/.exec(typed) ?? [];
    const method = word.toUpperCase();
    return path !== undefined && METHODS.includes(method) ? { method, path } : undefined;
  },
  { type: 'string' },
);

const headers = z.record(z.string(), text).superRefine((all, context) => {
  for (const [name, value] of Object.entries(all)) {
    const isValid = attempt(() => (validateHeaderName(name), validateHeaderValue(name, value), true));
    // The value may be a secret, so the message leaves it out.
    if (!isValid) context.addIssue({ code: 'custom', path: [name], message: 'HTTP allows no such header' });
  }
});

const json = z.unknown().transform((typed, context): Json => {
  if (!isMapping(typed)) return reject(context, 'expected a mapping or a list; text goes under "body"');
  const entries = allEntriesOf(typed);
  // YAML reads an unquoted {value} as a mapping.
  const [unquoted] =
    entries.find(([name, value]) => value === null && /^(key|value|expected|member)\b/.test(name)) ?? [];
  if (unquoted !== undefined) return reject(context, `put quotes around {${unquoted}}`);
  if (entries.some(([, value]) => typeof value === 'bigint' && !Number.isSafeInteger(Number(value)))) {
    return reject(context, 'a number is too long; write the JSON as text under "body"');
  }
  const plain = JSON.stringify(typed, (_, value: unknown) =>
    typeof value === 'bigint' ? Number(value) : value,
  );
  return JSON.parse(plain) as Json;
});

/** The way to a part of a JSON answer: `a.0.b`, or a list where a name has a dot. */
const field = orShort(
  z.preprocess(
    (input) =>
      typeof input === 'string'
        ? input
            .replace(/\[(\d+)\]/g, '.$1')
            .split('.')
            .filter(Boolean)
        : input,
    z.array(text).min(1, 'expected the name of a field, such as Items.v'),
  ),
  { type: 'string' },
);

const answerParts = mapping({
  status: integer(200, 599),
  text: text
    .refine((typed) => typed !== '', 'is empty, and so would match every answer')
    .refine(
      (typed) => !/^(\dxx|\d{3}([-, ]+\d{3})+)$/i.test(typed),
      'list each status by itself, as in [502, 503]',
    ),
  field,
  equals: text.nullable(),
})
  .partial()
  .refine((parts) => Object.keys(parts).length > 0, 'expected "status", "text" or "field"')
  .refine((parts) => parts.field !== undefined || parts.equals === undefined, '"equals" needs a "field"');

/** Describes some of a service's answers. All its parts must hold. */
export type AnswerPattern = z.infer<typeof answerParts>;

/** A number alone is a status, and any other scalar is the part named `otherwise`. */
function answerPattern(otherwise: 'text' | 'field'): z.ZodType<AnswerPattern> {
  const expand = (input: unknown): unknown => {
    const typed = text.safeParse(input).data;
    return typed === undefined ? input : { [/^\d+$/.test(typed) ? 'status' : otherwise]: typed };
  };
  return orShort(z.preprocess(expand, answerParts), ANY_SCALAR);
}

const answerPatterns = spelt(
  z.preprocess((input) => [input].flat(), z.array(answerPattern('text'))),
  (list) => ({ anyOf: [list, ...[list.items].flat().filter((item) => typeof item === 'object')] }),
);

const requestShape = {
  request: requestLine,
  headers: headers.optional(),
  body: text.optional(),
  json: spelt(json, () => ({ anyOf: [{ type: 'object' }, { type: 'array' }] })).optional(),
};

export type RequestSettings = z.infer<z.ZodObject<typeof requestShape>>;

/** The names of the placeholders that a request sends. */
export function blanksOf(settings: RequestSettings): string[] {
  return templatesOf(settings).flatMap((each) => placeholdersIn(each).map(({ name }) => name));
}

function templatesOf({ request, headers, body, json }: RequestSettings): string[] {
  return [request.path, ...textsIn([headers, body, json]), ...allEntriesOf(json).map(([name]) => name)];
}

/** What is wrong with a request that must send `blanks`, if anything. */
function flawOf(settings: RequestSettings, blanks: readonly Blank[]): string | undefined {
  if (settings.body !== undefined && settings.json !== undefined) return 'give "body" or "json", not both';
  for (const { written, name, form } of templatesOf(settings).flatMap(placeholdersIn)) {
    if (!blanks.some((blank) => blank === name)) {
      const known = blanks.map((blank) => `{${blank}}`).join(', ') || 'none';
      return `${written} is not a placeholder of this request, which has ${known}`;
    }
    const isText = name === 'key' || name === 'member';
    if (form !== undefined && form !== 'base64' && (form !== 'number' || isText)) {
      return `${written}: expected {${name}}${isText ? '' : `, {${name}:number}`} or {${name}:base64}`;
    }
  }
  const hasBody = settings.body !== undefined || settings.json !== undefined;
  const sent = [...blanksOf(settings), ...(hasBody ? [] : ['value'])];
  const missing = blanks.find((blank) => !sent.includes(blank));
  return missing && `the request must have {${missing}} in its path, headers or body`;
}

/** A request line alone is short for `{ request }`. */
function operation<Settings extends RequestSettings>(
  long: z.ZodType<Settings>,
  ...blanks: Blank[]
): z.ZodType<Settings> {
  const checked = long.transform((settings, context) => {
    const flaw = flawOf(settings, blanks);
    return flaw === undefined ? settings : reject(context, flaw);
  });
  const expand = (input: unknown): unknown => (typeof input === 'string' ? { request: input } : input);
  return orShort(z.preprocess(expand, checked), { type: 'string' });
}

const read = operation(
  mapping({
    ...requestShape,
    value: field.optional(),
    base64: flag.optional(),
    absent: answerPatterns.optional(),
  }),
  'key',
);

export type ReadSettings = z.infer<typeof read>;

const onMember = operation(mapping(requestShape), 'member').optional();
const chore = operation(mapping(requestShape)).optional();

export const httpSchema = mapping({
  read,
  write: operation(mapping(requestShape), 'key', 'value'),
  cas: operation(
    mapping({ ...requestShape, mismatch: answerPatterns }),
    'key',
    'value',
    'expected',
  ).optional(),
  'own-copy': read.optional(),
  status: operation(
    mapping({ ...requestShape, leads: answerPattern('field'), term: field.optional() }),
  ).optional(),
  'transfer-leadership': onMember,
  snapshot: chore,
  compact: chore,
  defragment: chore,
  members: operation(mapping({ ...requestShape, voters: field, learners: field.optional() })).optional(),
  'remove-member': onMember,
  'add-member': onMember,
  'add-learner': onMember,
  'promote-member': onMember,
  'join-environment': z.record(z.string().regex(/^[A-Za-z_]\w*$/), text).optional(),
  refused: answerPatterns.optional(),
  headers: headers.optional(),
});

export type HttpSettings = z.infer<typeof httpSchema>;
