/** The nemeses for a node's processes and data. */
import { join } from 'shlex';
import type { FaultOf } from '../../faults/descriptor.ts';
import { exec, gracefulRestart, kill, pause, restart, resume, start } from '../../faults/kinds/process.ts';
import { cutTail, flipBit, powerLoss, wipe } from '../../faults/kinds/storage.ts';
import { finish } from '../../faults/nemesis.ts';
import type { DataChange } from '../../faults/primitives.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import { nemesisFor, type ProxyContext } from './context.ts';

async function restartNode(
  by: 'kill' | 'shut-down',
  { node, image, command, program }: FaultOf<typeof restart>,
  { processesOf, lifetime, askRuntime }: ProxyContext,
): Promise<FaultEffect> {
  if ((image ?? command ?? program) === undefined) return processesOf(node).restart(by, lifetime);
  let change: FaultEffect = { touched: 0 };
  const { exitCode } = await processesOf(node).restart(by, lifetime, async () => {
    change = await finish(await askRuntime({ kind: '#relaunch', node, image, command, program }));
  });
  // A node that came back as it was has tested no upgrade.
  if (change.touched === 0) return change;
  return {
    ...change,
    exitCode,
    detail: [image, program, command && join(command)].filter(Boolean).join(' '),
  };
}

const cutPower = nemesisFor(powerLoss, ({ node, loses, seed = 0 }, { processesOf, lifetime, askRuntime }) =>
  processesOf(node).cutPower(lifetime, () =>
    askRuntime({ kind: '#cut-power', node, seed: loses === 'some' ? seed : undefined }).then(finish),
  ),
);

function damage(node: string, change: DataChange, context: ProxyContext): Promise<FaultEffect> {
  return context.processesOf(node).whileDown(async () => {
    context.lifetime.tookHold();
    const effect = await finish(await context.askRuntime({ kind: '#alter-data', node, ...change }));
    if (effect.touched > 0) await context.noteDamage(node);
    return effect;
  });
}

const runCommand = nemesisFor(exec, async ({ node, command, forMs }, context) => {
  const { lifetime, askRuntime, processesOf } = context;
  const { heldAs } = processesOf(node);
  if (heldAs) return { touched: 0, detail: `it is ${heldAs}` };
  // The command may need the very message that fired its step.
  lifetime.tookHold();
  const ended = askRuntime({ kind: '#run-command', node, command, limitMs: forMs }).then(finish);
  const { exitCode } = (await Promise.race([ended, lifetime.over])) ?? {};
  // A command that failed has not done what its step was written for.
  if (exitCode) {
    const detail = `${join(command)} exited with status ${exitCode}; see logs/commands/exec-${node}.log`;
    return { touched: 0, exitCode, detail };
  }
  return { touched: 1, unit: 'process', exitCode, detail: join(command) };
});

export const NODE_NEMESES = [
  nemesisFor(restart, (fault, context) => restartNode('kill', fault, context)),
  nemesisFor(gracefulRestart, (fault, context) => {
    // A node that shuts down has things to say, such as who is to lead next, so its messages must not wait for its exit.
    context.lifetime.tookHold();
    return restartNode('shut-down', { ...fault, kind: 'restart' }, context);
  }),
  nemesisFor(kill, ({ node }, { processesOf, lifetime }) => processesOf(node).hold('kill', lifetime)),
  nemesisFor(start, ({ node }, { processesOf }) => processesOf(node).start()),
  nemesisFor(pause, ({ node }, { processesOf, lifetime }) => processesOf(node).hold('pause', lifetime)),
  nemesisFor(resume, ({ node }, { processesOf }) => processesOf(node).resume()),
  cutPower,
  nemesisFor(wipe, ({ node }, context) => damage(node, { change: 'wipe' }, context)),
  nemesisFor(flipBit, ({ node, path, offset, seed }, context) =>
    damage(node, { change: 'flip-bit', path, offset, seed }, context),
  ),
  nemesisFor(cutTail, ({ node, path, bytes, seed }, context) =>
    damage(node, { change: 'cut-tail', path, bytes, seed }, context),
  ),
  runCommand,
];
