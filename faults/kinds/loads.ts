/** The faults that use up some of a node's CPU, memory or disk. */
import { parseDuration } from '../../model/parsing/duration.ts';
import { integer, scalar } from '../../model/parsing/schemas.ts';
import { defineFault, type FaultOf } from '../descriptor.ts';
import { onNode } from '../settings.ts';

export const MEGABYTE = 2 ** 20;

/** A load is felt by the whole machine, so a typing mistake must not be able to ask for much. */
export const LONGEST_LOAD_MS = 600_000;
const MOST_MEMORY_MEGABYTES = 16_384;
const MOST_DISK_MEGABYTES = 16;

export const loadDuration = scalar('a duration with a unit, such as 2s, above 0 and up to 10m', (typed) => {
  const ms = parseDuration(typed) ?? 0;
  return ms > 0 && ms <= LONGEST_LOAD_MS ? ms : undefined;
});

const wholePercent = scalar('a whole percentage from 1 to 100', (typed) =>
  /^(100|[1-9]\d?)%?$/.test(typed) ? parseInt(typed) : undefined,
);

/** Takes `percent` of the one core that the node is kept to meanwhile. */
export const cpuLoad = defineFault({
  kind: 'cpu-load',
  family: 'resource',
  settings: onNode({ for: loadDuration, percent: wholePercent }),
  // A node hardly notices less than half of its core being gone.
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    forMs: durationMs(),
    percent: random.integer(50, 100),
  }),
});

export const memoryLoad = defineFault({
  kind: 'memory-load',
  family: 'resource',
  settings: onNode({ for: loadDuration, megabytes: integer(1, MOST_MEMORY_MEGABYTES) }),
  mayExhaustMemory: true,
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    forMs: durationMs(),
    megabytes: Math.round(random.logUniform(16, 256)),
  }),
  // This and the disk load bear on the whole machine.
  isOptIn: true,
});

/** Writes `megabytes` and waits for the disk, over and over. */
export const diskLoad = defineFault({
  kind: 'disk-load',
  family: 'resource',
  settings: onNode({ for: loadDuration, megabytes: integer(1, MOST_DISK_MEGABYTES) }),
  needsDisk: true,
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    forMs: durationMs(),
    megabytes: random.integer(1, 4),
  }),
  isOptIn: true,
});

export type Load = FaultOf<typeof cpuLoad | typeof memoryLoad | typeof diskLoad>;

export const LOADS: readonly string[] = [cpuLoad.kind, memoryLoad.kind, diskLoad.kind];

/** A load's effect is the CPU time that it took, or the bytes that it held or wrote. */
export function unitOf({ kind }: Load): string {
  return kind === 'cpu-load' ? 'cpu-ms' : 'byte';
}
