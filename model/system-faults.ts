/** The faults that act on a whole node or link, and how a file spells them. */
import { formatDuration } from './duration.ts';
import type { NodeReference } from './node-reference.ts';
import { duration, mapping, scalar, text } from './schemas.ts';

interface OnNode {
  readonly node: NodeReference;
  readonly as?: string;
}

export type SystemFault =
  | (OnNode & { readonly kind: 'restart' })
  | (OnNode & { readonly kind: 'network-loss'; readonly percent: number; readonly forMs: number })
  | (OnNode & { readonly kind: 'network-delay'; readonly ms: number; readonly forMs: number });

const onNode = { node: text, as: text.optional() };

const percent = scalar('a percentage above 0 and up to 100', (typed) => {
  const value = Number(typed.replace(/%$/, ''));
  return value > 0 && value <= 100 ? value : undefined;
});

export const SYSTEM_FAULT_SCHEMAS = {
  restart: mapping(onNode).transform((settings): SystemFault => ({ kind: 'restart', ...settings })),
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
};

export const SYSTEM_FAULTS = Object.keys(SYSTEM_FAULT_SCHEMAS) as readonly SystemFault['kind'][];

export function writeSystemFault(fault: SystemFault): unknown {
  const target = { node: fault.node, as: fault.as };
  if (fault.kind === 'restart') return { restart: target };
  const strength =
    fault.kind === 'network-loss' ? { percent: fault.percent } : { delay: formatDuration(fault.ms) };
  return { [fault.kind]: { ...target, ...strength, for: formatDuration(fault.forMs) } };
}

/** The fault with each node that it names replaced. `path` is where a file has that name. */
export function mapNodes(
  fault: SystemFault,
  replace: (reference: NodeReference, ...path: PropertyKey[]) => NodeReference,
): SystemFault {
  return { ...fault, node: replace(fault.node, 'node') };
}

export function nodesOf(fault: SystemFault): NodeReference[] {
  const references: NodeReference[] = [];
  mapNodes(fault, (reference) => (references.push(reference), reference));
  return references;
}
