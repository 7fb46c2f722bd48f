/** Loads on Docker, through the engine's API alone, so that they work on a remote engine too. */
import type Docker from 'dockerode';
import { MEGABYTE, type Load } from '../../../faults/kinds/loads.ts';
import { messageOf } from '../../../model/errors.ts';
import { ignoreStatus, NOT_FOUND } from '../../docker/engine/engine.ts';
import type { RunEngine } from '../../docker/engine/run-engine.ts';
import { evaluating } from '../../host/programs.ts';
import { NotMade } from '../runtime-nemesis.ts';
import { coreFor, CPU_WEIGHT, type LoadSite, type Worker } from './site.ts';

const USUAL_CPU_SHARES = 1024;

/** What a memory load leaves a node to grow into, beyond what it cannot give back. */
export const HEADROOM_BYTES = 32 * MEGABYTE;

/** How much of a node's memory limit a load may take: all but the node's own pages, which the kernel cannot drop. */
export async function spareMemoryOf(container: Docker.Container, limitBytes: number): Promise<number> {
  const { memory_stats } = await container.stats({ stream: false, 'one-shot': true });
  // Control groups v2 say `anon` where v1 says `rss`. A container that is not running has neither.
  const { anon, rss, shmem = 0 } = (memory_stats.stats as Partial<Record<string, number>> | undefined) ?? {};
  return Math.max(0, limitBytes - (anon ?? rss ?? limitBytes) - shmem - HEADROOM_BYTES);
}

export class DockerLoadSite implements LoadSite {
  readonly scratchFolder = '/scratch';

  constructor(
    private readonly engine: RunEngine,
    private readonly members: readonly string[],
  ) {}

  async confine(load: Load): Promise<() => Promise<void>> {
    if (load.kind === 'disk-load') return () => Promise.resolve();
    const container = await this.engine.container(load.node);
    if (load.kind === 'cpu-load') {
      const { all, one } = await this.#coresOf(load.node);
      return change(container, { CpusetCpus: one }, { CpusetCpus: all });
    }
    const { Memory = 0 } = (await container.inspect()).HostConfig;
    if (Memory === 0) return () => Promise.resolve();
    // The worker is not in the node's control group, so what it holds is taken off the node's limit.
    const takenBytes = Math.min(load.megabytes * MEGABYTE, await spareMemoryOf(container, Memory));
    return change(container, { Memory: Memory - takenBytes }, { Memory });
  }

  async startWorker(load: Load, args: readonly string[]): Promise<Worker> {
    return this.#startNode(args, await this.#placementOf(load));
  }

  async startStrace(node: string, args: readonly string[], limitMs: number): Promise<Worker> {
    const { id } = await this.engine.container(node);
    const placement = { PidMode: `container:${id}`, CapAdd: ['SYS_PTRACE'] };
    return this.#startNode(evaluating(new URL('tracer.js', import.meta.url), { args, limitMs }), placement);
  }

  async #startNode(args: readonly string[], placement: Docker.HostConfig): Promise<Worker> {
    const [container, output] = await this.engine.createTool(['node', ...args], {
      CapDrop: ['ALL'],
      ...placement,
    });
    const remove = (): Promise<void> =>
      container.remove({ force: true, v: true }).catch(ignoreStatus(NOT_FOUND));
    await container.start().catch(async (error: unknown) => {
      await remove();
      throw new NotMade(messageOf(error));
    });
    return { ...output, remove };
  }

  async #placementOf({ kind, node }: Load): Promise<Docker.HostConfig> {
    switch (kind) {
      case 'cpu-load':
        return { CpusetCpus: (await this.#coresOf(node)).one, CpuShares: CPU_WEIGHT * USUAL_CPU_SHARES };
      case 'memory-load':
        return {};
      case 'disk-load':
        // A volume without a name lies on the engine's disk, as the nodes' volumes and root folders do.
        return { Mounts: [{ Type: 'volume', Source: '', Target: this.scratchFolder }] };
    }
  }

  async #coresOf(node: string): Promise<{ all: string; one: string }> {
    const { CpusetCpus = '' } = (await (await this.engine.container(node)).inspect()).HostConfig;
    const all = CpusetCpus || `0-${((await this.engine.docker.info()) as { NCPU: number }).NCPU - 1}`;
    return { all, one: coreFor(node, this.members, all) };
  }
}

/** Changes a container's resources, and returns the way to put them back. */
async function change(
  container: Docker.Container,
  during: Docker.HostConfig,
  after: Docker.HostConfig,
): Promise<() => Promise<void>> {
  const update = async (resources: Docker.HostConfig): Promise<void> => {
    // The engine fails on a container that stops during the call, and takes the same call once it has.
    await container.update(resources).catch(() => container.update(resources));
  };
  try {
    // Nothing is changed that could not be put back.
    await update(after);
    await update(during);
  } catch (error) {
    throw new NotMade(messageOf(error));
  }
  return () => update(after).catch(ignoreStatus(NOT_FOUND));
}
