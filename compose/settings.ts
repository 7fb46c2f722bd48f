import { z } from 'zod';
import { duration, mapping, oneOf, portNumber, text } from '../model/schemas.ts';
import { SYSTEMS } from '../targets/index.ts';

const timeout = duration.refine((ms) => ms >= 1, 'must be at least 1ms');

/** The `x-conan` block, which says what cannot be detected and overrides what can. */
export const settingsSchema = mapping({
  system: oneOf('system', SYSTEMS),
  members: z.array(text),
  'peer-port': portNumber,
  'client-port': portNumber,
  heartbeat: timeout,
  'election-timeout': timeout,
}).partial();

export type Settings = z.infer<typeof settingsSchema>;
