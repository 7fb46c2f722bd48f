import { existsSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { unreadable } from '../../compose/read-file.ts';
import { validate } from '../../model/parsing/validate.ts';

export function versionSchema(version: number): z.ZodLiteral<number> {
  return z.literal(version, { error: `this program reads only version ${version}` });
}

/** Gives nothing for a file that is not there. */
export function readJson<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  if (!existsSync(path)) return undefined;
  try {
    // TextDecoder drops a byte order mark.
    return validate(schema, JSON.parse(new TextDecoder().decode(readFileSync(path))));
  } catch (error) {
    throw unreadable(path, error);
  }
}
