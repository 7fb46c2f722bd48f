import { mapping, reject, text } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { optionalSettings } from '../settings.ts';

/** Resets the connection whose message fired the step, or else all that `node` has, or has with `peer`. */
export const reset = defineFault({
  kind: 'reset',
  family: 'connection',
  settings: optionalSettings(mapping({ node: text.optional(), peer: text.optional() })).transform(
    (ends, context) =>
      ends.node === undefined && ends.peer !== undefined ? reject(context, '"peer" needs a "node"') : ends,
  ),
  misfit: (when, settings) =>
    settings && settings.node === undefined && when.kind !== 'message'
      ? 'reset needs a connection: give it a "node", or the step an "at"'
      : undefined,
  draw: ({ random, node }, when) => (when?.kind === 'message' && random.chance(0.5) ? {} : { node: node() }),
  story: { start: 'Connections {place} are reset.' },
  participle: () => 'lost to a reset',
});
