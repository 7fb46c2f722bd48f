/** The faults on a node's processes. */
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { OperationResult } from '../../model/node-operation.ts';
import type { Action } from './action.ts';

function effectOf({ processes, exitCode }: OperationResult): FaultEffect {
  return { touched: processes, unit: 'process', exitCode };
}

export const restart: Action<'restart'> = ({ node }, context) =>
  context.processesOf(node).restart('kill', context.lifetime).then(effectOf);

export const gracefulRestart: Action<'graceful-restart'> = ({ node }, context) => {
  // A node that shuts down has things to say, such as who is to lead next, so its messages must not wait for its exit.
  context.lifetime.tookHold();
  return context.processesOf(node).restart('shut-down', context.lifetime).then(effectOf);
};

export const kill: Action<'kill'> = ({ node }, context) =>
  context.processesOf(node).hold('kill', context.lifetime).then(effectOf);

export const start: Action<'start'> = ({ node }, context) => context.processesOf(node).start().then(effectOf);

export const pause: Action<'pause'> = ({ node }, context) =>
  context.processesOf(node).hold('pause', context.lifetime).then(effectOf);

export const resume: Action<'resume'> = ({ node }, context) =>
  context.processesOf(node).resume().then(effectOf);
