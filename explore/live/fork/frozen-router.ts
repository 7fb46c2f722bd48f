import { chmodSync, chownSync, closeSync, mkdirSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { fieldOf, readProcessFile } from '../../../runtime/host/process-table.ts';
import { restorePriority, yieldCpu } from '../priority.ts';
import { finishMessages } from './boundaries.ts';
import { confineTo, listenAt, disconnectAll, socketPair } from './isolation/descriptors.ts';
import type { Connection, Disconnected } from './isolation/descriptors.ts';
import { imitateInterfaces, openNetlink, readInterfaces } from './isolation/interfaces.ts';
import { ANY_CHILD, cString } from './linux/syscalls.ts';
import { forkRouter, reapChildren } from './live-router.ts';
import type { ControlledProcess } from './linux/controlled-process.ts';

const [NEW_USER, NEW_NETWORK] = [0x1000_0000, 0x4000_0000];
const [SET_PARENT_DEATH_SIGNAL, SET_NAME] = [1, 15];

const CONTROL_SOCKET = 'bird.ctl';

export interface FreezeRequest {
  readonly pid: number;
  /** The addresses of the router's BGP peers. */
  readonly neighbours: readonly string[];
  readonly isIdle: boolean;
}

export interface RunningClone {
  readonly pid: number;
  /** Its root, in which any file that it writes lands. */
  readonly folder: string;
  readonly controlSocket: string;
}

/** The checkpoint: a fork of the live router that never runs, cut off from all that the router can reach. */
export class FrozenRouter {
  readonly #disconnected: Disconnected;
  readonly #clones = new Map<number, ControlledProcess>();
  #cloneCount = 0;

  private constructor(
    private readonly request: FreezeRequest,
    private readonly root: string,
    private readonly copy: ControlledProcess,
    readonly pausedMs: number,
  ) {
    this.#disconnected = disconnectAll(copy);
    // Neither a signal to the router's process group nor `pkill bird` should reach the copy.
    copy.call('setsid');
    copy.call('prctl', SET_NAME, cString('conan-frozen'));
    // The copy shares the router's memory limit, and must be killed first when that is reached.
    writeFileSync(`/proc/${copy.pid}/oom_score_adj`, '1000');

    const interfaces = readInterfaces(copy);
    // The user namespace takes away whatever rights the router has over the machine, and gives those needed here.
    copy.call('unshare', NEW_USER | NEW_NETWORK);
    imitateInterfaces(copy, interfaces);
    // The router may run as another user.
    mkdirSync(root);
    chmodSync(root, 0o711);
    confineTo(copy, root);
    if (request.isIdle) yieldCpu(copy.pid);
  }

  /** `root` is made, and is all that the copies see of the machine's files. */
  static freeze(request: FreezeRequest, root: string): FrozenRouter {
    const { child, pausedMs } = forkRouter(request.pid);
    try {
      return new FrozenRouter(request, root, child, pausedMs);
    } catch (error) {
      child.kill();
      reapChildren(request.pid);
      throw error;
    }
  }

  get pid(): number {
    return this.copy.pid;
  }

  /** Starts a clone, whose peerings are still established. Their far ends are descriptors of this process. */
  clone(): RunningClone & { peerings: Connection[] } {
    const name = String(++this.#cloneCount);
    const folder = join(this.root, name);
    mkdirSync(folder);
    if (process.getuid?.() === 0) chownSync(folder, Number(fieldOf(this.pid, 'status', 'Uid')), -1);

    const clone = this.copy.fork();
    this.#clones.set(clone.pid, clone);
    const ours = new Map<number, number>();
    try {
      clone.call('prctl', SET_PARENT_DEATH_SIGNAL, constants.signals.SIGKILL);
      clone.call('prctl', SET_NAME, cString('conan-clone'));
      clone.call('chroot', cString(name));
      clone.call('chdir', cString('/'));
      const { connections, controlListeners, netlinks } = this.#disconnected;
      for (const descriptor of netlinks) clone.move(openNetlink(clone), descriptor);
      for (const descriptor of controlListeners) clone.move(listenAt(clone, CONTROL_SOCKET), descriptor);
      const peerings = connections
        .filter(({ remote }) => this.request.neighbours.includes(remote))
        .map(({ descriptor, ...ends }) => {
          const pair = socketPair(clone);
          ours.set(descriptor, pair.ours);
          clone.move(pair.theirs, descriptor);
          return { ...ends, descriptor: pair.ours };
        });
      clone.restore();
      finishMessages(clone, ours);
      clone.tracee.detach();
      return { pid: clone.pid, folder, controlSocket: join(folder, CONTROL_SOCKET), peerings };
    } catch (error) {
      for (const descriptor of ours.values()) closeSync(descriptor);
      this.endClone(clone.pid);
      throw error;
    }
  }

  /** Always by SIGKILL: in a clean shutdown it would notify its peers and remove routes from the kernel. */
  endClone(pid: number): void {
    const clone = this.#clones.get(pid);
    if (!clone) return;
    this.#clones.delete(pid);
    // Inside the router's process namespace the clone has another id.
    const innerPid = /^NSpid:.*\s(\d+)$/m.exec(readProcessFile(pid, 'status'))?.[1];
    clone.kill();
    if (innerPid !== undefined) this.copy.call('wait4', Number(innerPid), 0, ANY_CHILD, 0);
  }

  close(): void {
    restorePriority(this.pid);
    try {
      for (const pid of this.#clones.keys()) this.endClone(pid);
    } finally {
      this.copy.kill();
      reapChildren(this.request.pid);
    }
  }
}
