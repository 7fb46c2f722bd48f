/** The nemeses for what the agent asks of any runtime. */
import type { Nemesis } from '../../faults/nemesis.ts';
import type { Operate, RunCommand } from '../../faults/primitives.ts';
import type { Testbed } from '../runtime.ts';

export function operateNemesis(testbed: Testbed): Nemesis<Operate> {
  return {
    kinds: ['#operate'],
    async start({ node, operation }) {
      const { processes, exitCode } = await testbed.container(node).operate(operation);
      return { touched: processes, unit: 'process', exitCode };
    },
  };
}

/** A command that is still running when `ending` aborts is given up. */
export function commandNemesis(testbed: Testbed, ending: AbortSignal): Nemesis<RunCommand> {
  return {
    kinds: ['#run-command'],
    async start({ node, command }) {
      const exitCode = await testbed.container(node).exec(command, () => undefined, ending);
      return ending.aborted ? undefined : { touched: 1, unit: 'process', exitCode };
    },
  };
}
