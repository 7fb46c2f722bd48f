import { DIRECTIONS } from '../model/routes.ts';
import type { AroundNode, Groups } from '../model/routes.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import type { SystemFault } from '../faults/system.ts';
import { drawLoad } from './loads.ts';
import type { Random } from '../model/random.ts';

/** A workload's traffic lies within this, so a limit ranges from starving the heartbeats to barely felt. */
const MOST_KILOBYTES_A_SECOND = 100;

/** The draws that faults are made of, scaled to one cluster. */
export interface Draws {
  readonly random: Random;
  node(): NodeReference;
  /** One reference for each node. */
  nodes(): NodeReference[];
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
    case 'graceful-restart':
    case 'start':
    case 'resume':
    case 'reconnect':
      return { kind, node };
    case 'kill':
    case 'pause':
    case 'disk-stall':
      return { kind, node, forMs: draw.spellMs() };
    case 'cpu-load':
    case 'memory-load':
    case 'disk-load':
      return drawLoad(kind, node, draw);
    case 'partition':
      return { kind, ...drawParting(node, draw), forMs: draw.spellMs() };
    case 'bandwidth': {
      const bytesPerSecond = 1000 * Math.round(draw.random.logUniform(1, MOST_KILOBYTES_A_SECOND));
      return { kind, node, direction: draw.random.pick(DIRECTIONS), bytesPerSecond, forMs: draw.spellMs() };
    }
  }
}

/** A node is cut off from all or from one, both ways or one way; or it has company on its side of a split. */
function drawParting(node: NodeReference, draw: Draws): AroundNode | Groups {
  const { random } = draw;
  const others = draw.nodes().filter((other) => other !== node);
  const other = random.pick(others);
  // With three nodes, two on one side is just the third cut off.
  if (others.length > 2 && random.chance(0.25)) {
    return { groups: [[node, other], others.filter((rest) => rest !== other)] };
  }
  return {
    node,
    ...(random.chance(0.3) && { peers: [other] }),
    ...(random.chance(0.4) && { direction: random.pick(['in', 'out'] as const) }),
  };
}
