/** The faults on what a node has stored. Each kills the node first, since it acts on what a process leaves behind. */
import type { z } from 'zod';
import { duration, integer, oneOf } from '../../model/parsing/schemas.ts';
import { MAX_SEED } from '../../model/random.ts';
import { glob } from '../../model/sequence/file.ts';
import { defineFault } from '../descriptor.ts';
import type { Draws } from '../draws.ts';
import { onNode } from '../settings.ts';

/** Makes the choices that the other settings leave open, the same way in each round. */
const seed = integer(0, MAX_SEED);

/** Kills a node and keeps it down, as `kill` does, and loses all or some of what it had not synced. */
export const powerLoss = defineFault({
  kind: 'power-loss',
  family: 'process',
  settings: onNode({
    for: duration.optional(),
    loses: oneOf('extent', ['all', 'some']).optional(),
    seed: seed.optional(),
  }),
  needsFileLayer: true,
  draw: ({ random, node, delayMs }) => ({
    node: node(),
    forMs: delayMs(),
    ...(random.chance(0.5) && { loses: 'some' as const, seed: random.integer(0, MAX_SEED) }),
  }),
  shrink: ({ node, as, forMs, loses }) => (loses === 'some' ? [{ node, as, forMs }] : []),
  story: { start: '{node} loses power.', end: '{node} is started again.' },
  takesNodeDown: true,
});

const DAMAGE = { family: 'process', model: 'damage', erasesData: true, takesNodeDown: true } as const;

/** Restarts a node with no data. */
export const wipe = defineFault({
  ...DAMAGE,
  kind: 'wipe',
  settings: onNode({}),
  draw: ({ node }) => ({ node: node() }),
  story: { start: '{node} is killed, and its data deleted.', end: '{node} is started again.' },
});

const IN_A_FILE = { path: glob.optional(), seed: seed.default(0) };

function byteCount(least: number): z.ZodOptional<z.ZodType<number>> {
  return integer(least, Number.MAX_SAFE_INTEGER).optional();
}

function drawFile({ random, node }: Draws): { node: string; seed: number } {
  return { node: node(), seed: random.integer(0, MAX_SEED) };
}

/** Restarts a node with one bit of one data file changed. */
export const flipBit = defineFault({
  ...DAMAGE,
  kind: 'flip-bit',
  settings: onNode({ ...IN_A_FILE, offset: byteCount(0) }),
  draw: drawFile,
  story: { start: '{node} is killed, and a bit of its data flipped.', end: '{node} is started again.' },
});

/** Restarts a node with the end of one data file gone. */
export const cutTail = defineFault({
  ...DAMAGE,
  kind: 'cut-tail',
  settings: onNode({ ...IN_A_FILE, bytes: byteCount(1) }),
  draw: drawFile,
  story: { start: '{node} is killed, and a data file cut short.', end: '{node} is started again.' },
});
