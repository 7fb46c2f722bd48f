/** The faults that use up some of a node's CPU, memory or disk, and how a file spells them. */
import type { z } from 'zod';
import { parseDuration } from '../model/parsing/duration.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import { integer, mapping, scalar, text } from '../model/parsing/schemas.ts';

export interface LoadSpell {
  readonly node: NodeReference;
  readonly as?: string;
  readonly forMs: number;
}

export type Load =
  /** Takes `percent` of the one core that the node is kept to meanwhile. */
  | (LoadSpell & { readonly kind: 'cpu-load'; readonly percent: number })
  | (LoadSpell & { readonly kind: 'memory-load'; readonly megabytes: number })
  /** Writes `megabytes` and waits for the disk, over and over. */
  | (LoadSpell & { readonly kind: 'disk-load'; readonly megabytes: number });

/** Every sync of a file waits until the end. */
export interface DiskStall extends LoadSpell {
  readonly kind: 'disk-stall';
}

export const MEGABYTE = 2 ** 20;

/** A load is felt by the whole machine, so a slip of the pen must not be able to ask for much. */
export const LONGEST_LOAD_MS = 600_000;
const MOST_MEMORY_MEGABYTES = 16_384;
const MOST_DISK_MEGABYTES = 16;

const spell = {
  node: text,
  as: text.optional(),
  for: scalar('a duration with a unit, such as 2s, above 0 and up to 10m', (typed) => {
    const ms = parseDuration(typed) ?? 0;
    return ms > 0 && ms <= LONGEST_LOAD_MS ? ms : undefined;
  }),
};

const wholePercent = scalar('a whole percentage from 1 to 100', (typed) =>
  /^(100|[1-9]\d?)%?$/.test(typed) ? parseInt(typed) : undefined,
);

function sized(kind: 'memory-load' | 'disk-load', mostMegabytes: number): z.ZodType<Load> {
  return mapping({ ...spell, megabytes: integer(1, mostMegabytes) }).transform(
    ({ for: forMs, ...settings }) => ({ kind, ...settings, forMs }),
  );
}

export const LOAD_SCHEMAS = {
  'cpu-load': mapping({ ...spell, percent: wholePercent }).transform(({ for: forMs, ...settings }): Load => ({
    kind: 'cpu-load',
    ...settings,
    forMs,
  })),
  'memory-load': sized('memory-load', MOST_MEMORY_MEGABYTES),
  'disk-load': sized('disk-load', MOST_DISK_MEGABYTES),
};

export const diskStallSchema = mapping(spell).transform(({ for: forMs, ...settings }): DiskStall => ({
  kind: 'disk-stall',
  ...settings,
  forMs,
}));

export const LOADS = Object.keys(LOAD_SCHEMAS) as readonly Load['kind'][];

export function isLoad(fault: { readonly kind: string }): fault is Load {
  return Object.hasOwn(LOAD_SCHEMAS, fault.kind);
}

/** What the consumption of a load is counted in: milliseconds of CPU time, bytes held or written, or syncs held up. */
export function unitOf({ kind }: Load | DiskStall): 'cpu-ms' | 'byte' | 'sync' {
  if (kind === 'disk-stall') return 'sync';
  return kind === 'cpu-load' ? 'cpu-ms' : 'byte';
}
