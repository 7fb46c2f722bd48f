/** The nemeses for what the agent asks of any runtime. */
import type { Nemesis } from '../../faults/nemesis.ts';
import type { Operate, RunCommand } from '../../faults/primitives.ts';
import { withDeadline } from '../../model/abort.ts';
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
export function commandNemesis(
  testbed: Testbed,
  ending: AbortSignal,
  onLine: (node: string, line: string) => void,
): Nemesis<RunCommand> {
  return {
    kinds: ['#run-command'],
    start: ({ node, command, limitMs }) =>
      withDeadline(ending, limitMs, async (signal) => {
        const exitCode = await testbed.container(node).exec(command, (line) => onLine(node, line), signal);
        return { touched: 1, unit: 'process', exitCode: signal.aborted ? undefined : exitCode };
      }),
  };
}
