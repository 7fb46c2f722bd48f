/**
 * JSON Schemas for editors, made from the schemas that read the files. Zod knows their structure. What it cannot
 * see is what a transform accepts, so those say so here, next to the code that accepts it.
 */
import { z } from 'zod';

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** Given what zod made of a schema, says what a file may have there. */
type Spelling = (derived: JsonSchema) => JsonSchema;

const spellings = new WeakMap<object, Spelling>();

export const ANY_SCALAR: JsonSchema = {
  anyOf: [{ type: 'string' }, { type: 'number' }, { type: 'boolean' }],
};

/** A key with no value after it. */
export const NO_VALUE: JsonSchema = { type: 'null' };

export function spelt<Schema extends z.ZodType>(schema: Schema, spelling: Spelling): Schema {
  spellings.set(schema, spelling);
  return schema;
}

/** For a schema that first expands short forms into its own. */
export function orShort<Schema extends z.ZodType>(schema: Schema, ...shortForms: JsonSchema[]): Schema {
  return spelt(schema, (long) => ({ anyOf: [long, ...shortForms] }));
}

/** Draft 7, which every editor reads. `refine` may change each part once it is made. */
export function toJsonSchema(schema: z.ZodType, refine: (part: JsonSchema) => void): JsonSchema {
  return z.toJSONSchema(schema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      // A refinement is a copy of its schema.
      const spelling = spellings.get(zodSchema._zod.parent ?? zodSchema)?.({ ...jsonSchema });
      if (spelling) {
        for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
        Object.assign(jsonSchema, spelling);
      }
      // `readonly()` is for our own types, and must not tell an editor that a key cannot be changed.
      delete jsonSchema.readOnly;
      refine(jsonSchema);
    },
  });
}
