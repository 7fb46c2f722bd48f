/** Requests are checked against the cluster as files are, whoever sent them. */
import { z } from 'zod';
import { InputError } from '../../model/errors.ts';
import type { Injection } from '../../model/sequence/injection.ts';
import { readRule } from '../../sequences/rule.ts';
import { duration, flag, mapping } from '../../model/parsing/schemas.ts';
import { readSequence } from '../../sequences/sequence-file.ts';
import { stepsSchema, type Vocabulary } from '../../sequences/sequence-schema.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { WaitCondition } from '../../model/records/status.ts';
import { validate } from '../../model/parsing/validate.ts';
import { YamlFile } from '../../model/parsing/yaml-file.ts';
import { waitConditionSchema } from '../../sequences/wait-condition.ts';

export const USUAL_WAIT_MS = 30_000;

const LONGEST_TITLE = 1000;

export function readInjectionRequest(request: unknown, vocabulary: Vocabulary): Injection {
  const schema = mapping({
    rule: z.string().optional(),
    steps: stepsSchema(vocabulary).optional(),
    file: z.string().optional(),
    title: z.string().max(LONGEST_TITLE).optional(),
    repeat: flag.optional(),
  });
  const { rule, steps, file, title, repeat } = check(schema, request);
  if ([rule, steps, file].filter((form) => form !== undefined).length !== 1) {
    throw new InputError('expected one of "rule", "steps" and "file"');
  }
  const readFile = (): Sequence => readSequence(new YamlFile(title ?? 'file', file ?? ''), vocabulary);
  const injection: Injection =
    rule === undefined
      ? { title: steps ? 'steps' : 'file', sequence: steps ?? readFile() }
      : readRule(rule, vocabulary);
  if (injection.sequence.length === 0) throw new InputError(`${title ?? 'the sequence'} has no steps`);
  return { ...injection, title: title ?? injection.title, repeats: repeat === true || injection.repeats };
}

export function readWaitRequest(
  request: unknown,
  vocabulary: Vocabulary,
): { for: WaitCondition; timeout: number } {
  return check(
    mapping({ for: waitConditionSchema(vocabulary), timeout: duration.default(USUAL_WAIT_MS) }),
    request,
  );
}

function check<Value>(schema: z.ZodType<Value>, request: unknown): Value {
  return validate(schema, request ?? {}, ([key, step], cause) => {
    const place = key === 'steps' && typeof step === 'number' ? `step ${step}: ` : '';
    return new InputError(place + cause);
  });
}
