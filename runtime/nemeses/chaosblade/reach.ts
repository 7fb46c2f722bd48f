/**
 * blade asks the engine for a container's process id, and enters whichever process has that id here. With a remote
 * engine, or one in a virtual machine or in namespaces of its own, that is an unrelated process of this machine.
 */
import type Docker from 'dockerode';
import { readProcessFile } from '../../host/process-table.ts';
import { NotMade } from '../runtime-nemesis.ts';

export interface Reached {
  readonly id: string;
  readonly pid: number;
}

/** A container's control group is named after its id. */
export function isInReach({ id, pid }: Reached): boolean {
  return readProcessFile(pid, 'cgroup').includes(id);
}

export function checkInReach(container: Reached): void {
  if (isInReach(container)) return;
  throw new NotMade("the engine's processes are out of blade's reach: it must run on the engine's own host");
}

export async function reach(container: Docker.Container): Promise<Reached> {
  const { Id: id, State } = await container.inspect();
  if (!State.Running || State.Restarting || State.Paused) throw new NotMade('the node is not running');
  const reached = { id, pid: State.Pid };
  checkInReach(reached);
  return reached;
}
