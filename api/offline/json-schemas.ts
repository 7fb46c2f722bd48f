/** The JSON Schemas that the package ships for editors. */
import { z } from 'zod';
import { EXIT_POINT } from '../../campaign/points.ts';
import { CODECS } from '../../codecs/index.ts';
import { settingsSchema } from '../../deployment/settings.ts';
import { ANY_SCALAR, toJsonSchema, type JsonSchema } from '../../model/parsing/json-schema.ts';
import { MESSAGE_CLASSES } from '../../model/message.ts';
import { rolesOf } from '../../model/sequence/node-reference.ts';
import { sequenceFileSchema } from '../../sequences/sequence-file.ts';
import { WIRE_STATE_CHANGES } from '../../protocols/index.ts';
import { TARGETS } from '../../targets/index.ts';

const MESSAGES = [...MESSAGE_CLASSES, ...CODECS.flatMap(({ nativeTypes }) => nativeTypes)];
const ROLES = rolesOf(3);

/** The keys whose names depend on the cluster or on a plug-in. An editor offers the usual ones, and takes any. */
const USUAL_NAMES = new Map<string, readonly string[]>(
  Object.entries({
    message: MESSAGES,
    through: MESSAGES,
    event: [
      ...WIRE_STATE_CHANGES,
      EXIT_POINT,
      ...TARGETS.flatMap(({ logPoints }) => logPoints.map(({ point }) => point)),
    ],
    node: ROLES,
    peer: ROLES,
    from: ROLES,
    to: ROLES,
    system: TARGETS.map(({ name }) => name),
    codec: CODECS.map(({ name }) => name),
  }),
);

const WORKLOADS = TARGETS.flatMap(({ workloads }) => Object.keys(workloads));

function offering(names: readonly string[]): JsonSchema {
  return { ...ANY_SCALAR, examples: [...new Set(names)] };
}

function offerUsualNames({ properties = {} }: JsonSchema): void {
  for (const [key, names] of USUAL_NAMES) if (key in properties) properties[key] = offering(names);
}

/** Compose fills in variables before the block is read. */
const WITH_VARIABLE: JsonSchema = { type: 'string', pattern: '\\$' };

function allowVariables(part: JsonSchema): void {
  const hasPattern = part.anyOf?.some(({ pattern }) => pattern !== undefined);
  if (hasPattern && !part.anyOf?.includes(WITH_VARIABLE)) part.anyOf = [...(part.anyOf ?? []), WITH_VARIABLE];
}

/** By file name. */
export function jsonSchemas(): Record<string, JsonSchema> {
  const sequence = toJsonSchema(
    sequenceFileSchema({ nodes: [], events: [], nativeTypes: [] }),
    offerUsualNames,
  );
  const compose = toJsonSchema(z.looseObject({ 'x-conan': settingsSchema.optional() }), (part) => {
    offerUsualNames(part);
    allowVariables(part);
  });
  return {
    'sequence.json': {
      title: 'A conan-proxy fault sequence or finding',
      ...sequence,
      properties: { ...sequence.properties, workload: offering(WORKLOADS) },
    },
    'compose.json': { title: "conan-proxy's x-conan block in a Compose file", ...compose },
  };
}
