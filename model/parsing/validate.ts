import type { z } from 'zod';
import { InputError } from '../errors.ts';

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a mapping',
  record: 'a mapping',
  array: 'a list',
  string: 'text',
};

/** Checks what a person wrote against a schema, and throws `errorAt` its most telling problem. */
export function validate<Value>(
  schema: z.ZodType<Value>,
  data: unknown,
  errorAt: (path: readonly PropertyKey[], cause: string) => Error = (_, cause) => new InputError(cause),
): Value {
  const result = schema.safeParse(data, { error: describeWrongType });
  if (result.success) return result.data;
  // A misspelt key also shows up as a missing one, and the misspelling is the cause.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  if (issue?.code === 'unrecognized_keys') {
    throw errorAt([...issue.path, ...issue.keys.slice(0, 1)], issue.message);
  }
  const key = issue?.path.findLast((part) => typeof part === 'string');
  throw errorAt(issue?.path ?? [], `${key === undefined ? '' : `${key}: `}${issue?.message ?? 'invalid'}`);
}

function describeWrongType(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is missing';
  if (issue.input === null) return issue.path?.length ? 'has no value' : 'the file is empty';
  return issue.code === 'invalid_type'
    ? `expected ${TYPE_NAMES[issue.expected] ?? issue.expected}`
    : undefined;
}
