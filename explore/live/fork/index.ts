/** The paper's checkpoint: a copy-on-write fork of the live process, from which each clone is forked in turn. */
import { rmSync } from 'node:fs';
import { connect } from 'node:net';
import { EnvironmentError } from '../../../model/errors.ts';
import type { Checkpoint, Clone } from '../../checkpoint.ts';
import { BirdControl } from '../../clone/control.ts';
import { Speaker } from '../../clone/speaker.ts';
import { readPeerings } from '../birdc/peerings.ts';
import { fromNextMessage } from './from-next-message.ts';
import type { SupervisorClient } from './supervisor-client.ts';
import type { FreezeRequest, RunningClone } from './frozen-router.ts';
import type { Frozen } from './supervisor.ts';

export type ForkedClone = Clone & Pick<RunningClone, 'pid' | 'folder'>;

interface ForkCheckpoint extends Checkpoint {
  readonly frozen: Frozen;
  clone(peer: string): Promise<ForkedClone>;
  release(): Promise<void>;
}

export async function forkCheckpoint(
  supervisor: SupervisorClient,
  request: FreezeRequest,
): Promise<ForkCheckpoint> {
  return {
    kind: 'fork',
    frozen: await supervisor.ask((remote) => remote.freeze(request)),
    clone: (peer) => startClone(supervisor, peer),
    release: () => supervisor.ask((remote) => remote.release()),
  };
}

async function startClone(supervisor: SupervisorClient, peer: string): Promise<ForkedClone> {
  const { pid, folder, controlSocket } = await supervisor.ask((remote) => remote.clone());
  const farEnds = supervisor.farEnds.splice(0);
  const line = connect(controlSocket);
  const close = async (): Promise<void> => {
    await supervisor.ask((remote) => remote.endClone(pid));
    for (const socket of [line, ...farEnds.map((end) => end.socket)]) socket.destroy();
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    const control = new BirdControl(line);
    const speakers = new Map<string, Speaker>();
    const peerings = await readPeerings(control);
    for (const { name, isEstablished, local, remote, agreement } of peerings) {
      const [end, ...others] = farEnds.filter((each) => each.local === local && each.remote === remote);
      if (!isEstablished || !end) continue;
      if (others.length > 0) {
        throw new EnvironmentError(
          `the router has several connections from ${local} to ${remote}, and we cannot tell which is ${name}`,
        );
      }
      speakers.set(name, new Speaker(fromNextMessage(end.socket), agreement));
    }
    if (!speakers.has(peer)) {
      throw new EnvironmentError(`the peering ${peer} was not established when the router was forked`);
    }
    const routesAtOnce = peerings.find(({ name }) => name === peer)?.room;
    return { control, speakers, routesAtOnce, pid, folder, close };
  } catch (error) {
    await close();
    throw error;
  }
}
