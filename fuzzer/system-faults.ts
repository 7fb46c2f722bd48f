import type { NodeReference } from '../model/node-reference.ts';
import type { SystemFault } from '../model/system-faults.ts';
import type { Random } from './random.ts';

/** The draws that faults are made of, scaled to one cluster. */
export interface Draws {
  readonly random: Random;
  node(): NodeReference;
  /** From barely noticed to long enough for an election. */
  delayMs(): number;
  /** How long a fault lasts. */
  spellMs(): number;
}

export function drawSystemFault(kind: SystemFault['kind'], draw: Draws): SystemFault {
  const node = draw.node();
  switch (kind) {
    case 'restart':
      return { kind, node };
    case 'network-loss':
      return { kind, node, percent: draw.random.integer(1, 100), forMs: draw.spellMs() };
    case 'network-delay':
      return { kind, node, ms: draw.delayMs(), forMs: draw.spellMs() };
  }
}
