import { z } from 'zod';
import { grpcSchema } from '../codecs/grpc/settings.ts';
import { outputRulesSchema } from '../model/settings/output-rules.ts';
import { duration, mapping, portNumber, program, text } from '../model/parsing/schemas.ts';
import { pointsSchema } from '../model/settings/points.ts';
import { httpSchema } from '../targets/http/settings.ts';
import { reachedSchema } from './reach.ts';

const timeout = duration.refine((ms) => ms >= 1, 'must be at least 1ms');

/** `{node}` in a path stands for each member's name. */
const keyFiles = mapping({ cert: text, key: text });

/** The `x-conan` block, which says what cannot be detected and overrides what can. */
export const settingsSchema = mapping({
  system: text,
  codec: text,
  plugin: text,
  members: z.array(text),
  'peer-port': portNumber,
  'client-port': portNumber,
  heartbeat: timeout,
  'election-timeout': timeout,
  tls: keyFiles,
  'client-tls': keyFiles,
  http: httpSchema,
  grpc: grpcSchema,
  output: outputRulesSchema,
  commands: mapping({ service: text, ready: program.optional(), workload: program, check: program }),
  points: pointsSchema,
  reach: z.array(reachedSchema),
}).partial();

export type Settings = z.infer<typeof settingsSchema>;

export type Commands = NonNullable<Settings['commands']>;
