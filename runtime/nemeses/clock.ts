import type { FaultOf } from '../../faults/descriptor.ts';
import { clock, formatShift } from '../../faults/kinds/clock.ts';
import type { Nemesis } from '../../faults/nemesis.ts';
import type { Operate } from '../../faults/primitives.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { getOrInsert } from '../../model/maps.ts';
import { NodeClock } from '../clock/node-clock.ts';
import type { Testbed } from '../runtime.ts';
import { NotMade } from './runtime-nemesis.ts';

/** For one run of a cluster. The second takes the place of `operate`, since a clock has to know of pauses and starts. */
export function clockNemeses(
  testbed: Testbed,
  operate: Nemesis<Operate>,
): [Nemesis<FaultOf<typeof clock>>, Nemesis<Operate>] {
  const clocks = new Map<string, NodeClock>();
  const shifting: Nemesis<FaultOf<typeof clock>> = {
    kinds: [clock.kind],
    async start({ node, shiftMs }) {
      const nodeClock = getOrInsert(clocks, node, () => new NodeClock(testbed.container(node)));
      const undo = await nodeClock.shift(shiftMs).catch((error: unknown) => {
        throw error instanceof EnvironmentError ? new NotMade(error.message) : error;
      });
      return { stop: async () => ({ touched: await undo(), unit: 'process', detail: formatShift(shiftMs) }) };
    },
  };
  const operating: Nemesis<Operate> = {
    kinds: operate.kinds,
    async start(fault) {
      const nodeClock = clocks.get(fault.node);
      const carryOut = (): ReturnType<typeof operate.start> => operate.start(fault, undefined);
      const isPausing = fault.operation === 'pause' || fault.operation === 'resume';
      const effect = await (nodeClock && isPausing ? nodeClock.inTurn(carryOut) : carryOut());
      if (fault.operation === 'revive') nodeClock?.onRevived();
      return effect;
    },
  };
  return [shifting, operating];
}
