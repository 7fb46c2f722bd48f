/** The faults that act on a whole node or link, and how a file spells them. */
import { z } from 'zod';
import { formatDuration } from '../model/parsing/duration.ts';
import { ANY_SCALAR, orShort } from '../model/parsing/json-schema.ts';
import { DIRECTIONS } from '../model/routes.ts';
import type { AroundNode, Groups } from '../model/routes.ts';
import { diskStallSchema, LOAD_SCHEMAS } from './loads.ts';
import type { DiskStall, Load } from './loads.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import { formatRate, parseRate, RATE_HINT } from '../model/parsing/rate.ts';
import { duration, mapping, oneOf, reject, scalar, text } from '../model/parsing/schemas.ts';

interface OnNode {
  readonly node: NodeReference;
  readonly as?: string;
}

interface OnNoNode {
  readonly node?: undefined;
  readonly as?: undefined;
}

/** Without a time, the fault lasts until a later step or healing ends it. */
interface Lasting {
  readonly forMs?: number;
}

export type SystemFault =
  | Load
  | DiskStall
  | (OnNode & { readonly kind: 'restart' })
  | (OnNode & { readonly kind: 'network-loss'; readonly percent: number; readonly forMs: number })
  | (OnNode & { readonly kind: 'network-delay'; readonly ms: number; readonly forMs: number })
  | (OnNode & { readonly kind: 'graceful-restart' })
  | (OnNode & Lasting & { readonly kind: 'kill' })
  | (OnNode & { readonly kind: 'start' })
  | (OnNode & Lasting & { readonly kind: 'pause' })
  | (OnNode & { readonly kind: 'resume' })
  | (((OnNode & AroundNode) | (OnNoNode & Groups)) & Lasting & { readonly kind: 'partition' })
  | (OnNode & AroundNode & Lasting & { readonly kind: 'bandwidth'; readonly bytesPerSecond: number })
  | ((OnNode | OnNoNode) & { readonly kind: 'reconnect' });

export type SystemFaultOf<Kind extends SystemFault['kind']> = Extract<SystemFault, { kind: Kind }>;

const percent = scalar('a percentage above 0 and up to 100', (typed) => {
  const value = Number(typed.replace(/%$/, ''));
  return value > 0 && value <= 100 ? value : undefined;
});

const nodeList = orShort(
  z.preprocess(
    (nodes) => (Array.isArray(nodes) ? (nodes as unknown[]) : [nodes]),
    z.array(text).min(1, 'expected at least one node'),
  ),
  ANY_SCALAR,
);

const onNode = { node: text, as: text.optional() };
const aroundNode = {
  ...onNode,
  peers: nodeList.optional(),
  direction: oneOf('direction', DIRECTIONS).optional(),
};
const lasting = { for: duration.optional() };

function timed<Settings extends { for?: number }>({
  for: forMs,
  ...rest
}: Settings): Omit<Settings, 'for'> & Lasting {
  return forMs === undefined ? rest : { ...rest, forMs };
}

function instant(kind: 'restart' | 'graceful-restart' | 'start' | 'resume'): z.ZodType<SystemFault> {
  return mapping(onNode).transform((settings) => ({ kind, ...settings }));
}

function spell(kind: 'kill' | 'pause'): z.ZodType<SystemFault> {
  return mapping({ ...onNode, ...lasting }).transform((settings) => ({ kind, ...timed(settings) }));
}

const partition = mapping({
  ...aroundNode,
  node: text.optional(),
  groups: z.array(nodeList).min(2, 'expected at least two groups').optional(),
  ...lasting,
}).transform(({ node, groups, ...settings }, context): SystemFault => {
  if (node !== undefined && !groups) return { kind: 'partition', node, ...timed(settings) };
  if (node === undefined && groups && Object.keys(settings).every((key) => key === 'for')) {
    return { kind: 'partition', groups, ...timed({ for: settings.for }) };
  }
  return reject(context, 'expected either "node" (with "peers", "direction" and "as" if wanted) or "groups"');
});

export const SYSTEM_FAULT_SCHEMAS = {
  restart: instant('restart'),
  'network-loss': mapping({ ...onNode, percent, for: duration }).transform(
    ({ for: forMs, ...settings }): SystemFault => ({ kind: 'network-loss', ...settings, forMs }),
  ),
  'network-delay': mapping({ ...onNode, delay: duration, for: duration }).transform(
    ({ delay: ms, for: forMs, ...settings }): SystemFault => ({
      kind: 'network-delay',
      ...settings,
      ms,
      forMs,
    }),
  ),
  'graceful-restart': instant('graceful-restart'),
  kill: spell('kill'),
  start: instant('start'),
  pause: spell('pause'),
  resume: instant('resume'),
  partition,
  bandwidth: mapping({ ...aroundNode, rate: scalar(RATE_HINT, parseRate), ...lasting }).transform(
    ({ rate, ...settings }): SystemFault => ({ kind: 'bandwidth', ...timed(settings), bytesPerSecond: rate }),
  ),
  reconnect: mapping({ node: text.optional() })
    .nullable()
    .transform((settings): SystemFault =>
      settings?.node === undefined ? { kind: 'reconnect' } : { kind: 'reconnect', node: settings.node },
    ),
  ...LOAD_SCHEMAS,
  'disk-stall': diskStallSchema,
};

export const SYSTEM_FAULTS = Object.keys(SYSTEM_FAULT_SCHEMAS) as readonly SystemFault['kind'][];

/** These do no harm of their own: they end what an earlier step began. */
export const ENDINGS: readonly SystemFault['kind'][] = ['start', 'resume', 'reconnect'];

/** The settings that a file names or writes in another way than a fault holds them. */
const SPELLINGS: Readonly<Record<string, readonly [key: string, format: (value: number) => string]>> = {
  ms: ['delay', formatDuration],
  forMs: ['for', formatDuration],
  bytesPerSecond: ['rate', formatRate],
};

export function writeSystemFault({ kind, ...settings }: SystemFault): unknown {
  const entries = Object.entries(settings).map(([name, value]: [string, unknown]) => {
    const spelling = SPELLINGS[name];
    return spelling && typeof value === 'number' ? [spelling[0], spelling[1](value)] : [name, value];
  });
  return entries.length === 0 ? kind : { [kind]: Object.fromEntries(entries) as unknown };
}

/** The fault with each node that it names replaced. `path` is where a file has that name. */
export function mapNodes(
  fault: SystemFault,
  replace: (reference: NodeReference, ...path: PropertyKey[]) => NodeReference,
): SystemFault {
  const replaceAll = (nodes: readonly NodeReference[], ...path: PropertyKey[]): NodeReference[] =>
    nodes.map((node, index) => replace(node, ...path, index));
  if ('groups' in fault) {
    return { ...fault, groups: fault.groups.map((group, index) => replaceAll(group, 'groups', index)) };
  }
  if (fault.node === undefined) return fault;
  const node = replace(fault.node, 'node');
  return 'peers' in fault && fault.peers
    ? { ...fault, node, peers: replaceAll(fault.peers, 'peers') }
    : { ...fault, node };
}

export function nodesOf(fault: SystemFault): NodeReference[] {
  const references: NodeReference[] = [];
  mapNodes(fault, (reference) => (references.push(reference), reference));
  return references;
}
