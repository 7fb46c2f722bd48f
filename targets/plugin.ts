/** A user's JavaScript module that supplies a codec, a target or both. */
import { z } from 'zod';
import { sizeOf, verbatim } from '../codecs/codec.ts';
import type { Codec } from '../codecs/codec.ts';
import { Direction } from '../codecs/direction.ts';
import { CODECS } from '../codecs/index.ts';
import { take } from '../codecs/input.ts';
import { InputError, messageOf } from '../model/errors.ts';
import { mapping } from '../model/parsing/schemas.ts';
import { FAULT_MODELS } from '../model/sequence/sequence.ts';
import { bulk } from '../workloads/bulk/generator.ts';
import { Refused } from './clients/client.ts';
import { command } from './command/index.ts';
import { leases } from '../workloads/lease/generator.ts';
import type { Target } from './target.ts';
import { transactions } from '../workloads/transaction/generator.ts';
import { watches } from '../workloads/watch/generator.ts';
import { inserts, registers } from '../workloads/workload.ts';

const toolkit = {
  codecs: Object.fromEntries(CODECS.map((codec) => [codec.name, codec])),
  Direction,
  take,
  sizeOf,
  verbatim,
  Refused,
  registers,
  inserts,
  transactions,
  watches,
  leases,
  bulk,
};

/** The built-in codecs by name, and the parts from which they and the built-in targets are made. */
export type Toolkit = typeof toolkit;

export interface Supplied {
  readonly codec?: Codec;
  /** What it leaves out is as for the `command` system; with a `connect`, the workload is `kv`. */
  readonly target?: Pick<Target, 'name'> & Partial<Target>;
}

/** A plug-in's default export. */
export type Plugin = (toolkit: Toolkit) => Supplied | Promise<Supplied>;

/** A plug-in travels as text, because it also runs inside the cluster's network, where the user's files are not. */
export interface PluginSource {
  readonly path: string;
  readonly text: string;
}

const aFunction = z.custom((value) => typeof value === 'function', 'expected a function');

const codecShape = z.object({
  name: z.string(),
  nativeTypes: z.array(z.string()),
  dropModel: z.enum(FAULT_MODELS),
  allowsOvertaking: z.boolean(),
  open: aFunction,
});

const targetShape = mapping({
  name: z.string(),
  codec: codecShape,
  defaults: z.object({
    peers: z.array(z.object({ port: z.number() })),
    client: z.object({}),
    timeouts: z.object({ heartbeatMs: z.number(), electionMs: z.number() }),
  }),
  hasPartialMesh: z.boolean(),
  fixedTimerMs: z.number(),
  backsOff: z.boolean(),
  slowStartTimeouts: z.number(),
  workloads: z.record(z.string(), aFunction),
  logPoints: z.array(z.object({ point: z.string(), pattern: z.instanceof(RegExp), weight: z.number() })),
  fatalOutput: z.array(z.instanceof(RegExp)),
  debianPackages: z.record(z.string(), z.string()),
  recognise: aFunction,
  imageCommand: aFunction,
  dataKeepingCommand: aFunction,
  dataFolders: aFunction,
  expiringFiles: z.array(z.string()),
  shortenTimeouts: aFunction,
  connect: aFunction,
})
  .partial()
  .required({ name: true });

const suppliedShape = mapping({ codec: codecShape.optional(), target: targetShape.optional() }).refine(
  ({ codec, target }) => codec ?? target,
  'it supplies neither a codec nor a target',
);

export async function loadPlugin({ path, text }: PluginSource): Promise<{ codec?: Codec; target?: Target }> {
  const url = `data:text/javascript;base64,${Buffer.from(text).toString('base64')}`;
  try {
    const module = (await import(url)) as { default?: unknown };
    if (typeof module.default !== 'function') throw new Error('its default export must be a function');
    const supplied = await (module.default as Plugin)(toolkit);
    const [issue] = suppliedShape.safeParse(supplied).error?.issues ?? [];
    if (issue) throw new Error([issue.path.join('.'), issue.message].filter(Boolean).join(': '));
    const { codec, target } = supplied;
    const implied = {
      ...command,
      ...(codec && { codec }),
      ...(target?.connect && { workloads: { kv: registers() } }),
    };
    return { codec, target: target && { ...implied, ...target } };
  } catch (error) {
    const cause = messageOf(error).replaceAll(url, path);
    const hint = /resolve module/.test(cause)
      ? "\nA plug-in is one file, and can import only Node's own modules."
      : '';
    throw new InputError(`the plug-in ${path}: ${cause}${hint}`);
  }
}
