import { duration, scalar } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode } from '../settings.ts';

const percent = scalar('a percentage above 0 and up to 100', (typed) => {
  const value = Number(typed.replace(/%$/, ''));
  return value > 0 && value <= 100 ? value : undefined;
});

/** Loses a share of the peer packets that leave a node. */
export const networkLoss = defineFault({
  kind: 'network-loss',
  family: 'network',
  settings: onNode({ percent, for: duration }),
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    percent: random.integer(1, 100),
    forMs: durationMs(),
  }),
});
