import { oneOf } from '../../model/parsing/schemas.ts';
import { DROP_METHODS } from '../../model/sequence/sequence.ts';
import type { DropMethod } from '../../model/sequence/sequence.ts';
import { defineFault } from '../descriptor.ts';
import { needsMessage } from './needs.ts';

/** Loses the message in the way that the codec chooses, unless `by` says how. */
export const drop = defineFault({
  kind: 'drop',
  family: 'message',
  settings: oneOf('way to drop', DROP_METHODS)
    .nullable()
    .transform((by): { by?: DropMethod } => (by ? { by } : {})),
  write: ({ by }) => by,
  misfit: needsMessage('drop', 'on requests'),
  model: (when, { dropModel }, settings) => (settings?.by || when.kind === 'request' ? 'network' : dropModel),
  draw: () => ({}),
  // A reset loses the message too, and any network can make one.
  weaken: ({ by = 'reset' }) => ({ settings: { by } }),
  participle: () => 'dropped',
});
