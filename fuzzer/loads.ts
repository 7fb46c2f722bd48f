import type { Load } from '../faults/loads.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import type { Draws } from './system-faults.ts';

export function drawLoad(kind: Load['kind'], node: NodeReference, draw: Draws): Load {
  const { random } = draw;
  const forMs = draw.spellMs();
  switch (kind) {
    case 'cpu-load':
      // A node hardly notices less than half of its core being gone.
      return { kind, node, percent: random.integer(50, 100), forMs };
    case 'memory-load':
      return { kind, node, megabytes: Math.round(random.logUniform(16, 256)), forMs };
    case 'disk-load':
      return { kind, node, megabytes: random.integer(1, 4), forMs };
  }
}
