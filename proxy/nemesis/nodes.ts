/** The faults on a node's processes. */
import type { Proof } from '../../model/records/fault-record.ts';
import type { OperationResult } from '../../model/node-operation.ts';
import type { Action } from './action.ts';

function proofOf({ processes, exitCode }: OperationResult): Proof {
  return { touched: processes, unit: 'process', exitCode };
}

export const restart: Action<'restart'> = ({ node }, scene) =>
  scene.processesOf(node).restart('kill', scene.spell).then(proofOf);

export const gracefulRestart: Action<'graceful-restart'> = ({ node }, scene) => {
  // A node that shuts down has things to say, such as who is to lead next, so its messages must not wait for its exit.
  scene.spell.tookHold();
  return scene.processesOf(node).restart('shut-down', scene.spell).then(proofOf);
};

export const kill: Action<'kill'> = ({ node }, scene) =>
  scene.processesOf(node).hold('kill', scene.spell).then(proofOf);

export const start: Action<'start'> = ({ node }, scene) => scene.processesOf(node).start().then(proofOf);

export const pause: Action<'pause'> = ({ node }, scene) =>
  scene.processesOf(node).hold('pause', scene.spell).then(proofOf);

export const resume: Action<'resume'> = ({ node }, scene) => scene.processesOf(node).resume().then(proofOf);
