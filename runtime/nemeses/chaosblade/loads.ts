/** ChaosBlade's loads. It reports success for a worker that is about to die, so we watch what the worker consumes. */
import { mkdtempSync, statfsSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { MEGABYTE, type Load } from '../../../faults/kinds/loads.ts';
import { attempt } from '../../../model/errors.ts';
import { HEADROOM_BYTES, spareMemoryOf } from '../load/docker-site.ts';
import { fieldOf, readProcessFile, signalAll, statOf, withDescendants } from '../../host/process-table.ts';
import { NotMade, type StopAndCount } from '../runtime-nemesis.ts';
import { create, destroy, processesOf, type Experiment, type Laboratory } from './experiment.ts';
import { isInReach, reach } from './reach.ts';

/** Its CPU and memory workers measure for a second before they begin. */
const TAKE_HOLD_MS = 5000;
const SAMPLE_MS = 200;
const CLOCK_TICK_MS = 10;
const BLOCKS_IN_A_FILE = 100;

interface Gauge {
  read(worker: number): number;
  /** More than a worker needs for itself. */
  readonly least: number;
}

const GAUGES: Readonly<Record<Load['kind'], Gauge>> = {
  'cpu-load': {
    read(worker) {
      const [userTicks = 0, systemTicks = 0] = statOf(worker).slice(11, 13).map(Number);
      return CLOCK_TICK_MS * (userTicks + systemTicks);
    },
    least: 50,
  },
  'memory-load': {
    read: (worker) => 1024 * Number(fieldOf(worker, 'status', 'RssAnon') ?? 0),
    least: 8 * MEGABYTE,
  },
  'disk-load': {
    read: (worker) =>
      withDescendants([worker]).reduce((sum, pid) => sum + Number(fieldOf(pid, 'io', 'wchar') ?? 0), 0),
    least: MEGABYTE,
  },
};

/** The process that blade has put into the container's control group, if it lives. */
export function workerOf(experiment: Experiment): number | undefined {
  const isWorker = (pid: number): boolean =>
    readProcessFile(pid, 'comm') === 'chaos_os\n' && isInReach({ ...experiment.container, pid });
  return processesOf(experiment).find(isWorker);
}

export function cpuWords(percent: number): string[] {
  return ['cpu', 'fullload', '--cpu-count', '1', '--cpu-percent', String(percent)];
}

/** blade is told what to leave free, not what to take. Without a limit, that is a share of the whole machine. */
async function memoryWords(container: Docker.Container, megabytes: number): Promise<string[]> {
  const { Memory = 0 } = (await container.inspect()).HostConfig;
  if (Memory === 0) throw new NotMade('only a memory limit on the service would keep blade within bounds');
  const spare = Math.floor((await spareMemoryOf(container, Memory)) / MEGABYTE);
  const taken = Math.min(megabytes, spare);
  if (taken * MEGABYTE < 2 * GAUGES['memory-load'].least) {
    throw new NotMade('the load is too small to measure');
  }
  // Asked for no more than its rate, it would take only a tenth of what is missing each second.
  const rate = Math.floor(0.9 * taken);
  const reserve = HEADROOM_BYTES / MEGABYTE + spare - taken;
  return ['mem', 'load', '--mode', 'ram', '--reserve', String(reserve), '--rate', String(rate)];
}

/** blade's worker sees this machine's files and not the container's, and writes into the root unless told otherwise. */
function diskWords(path: string, megabytes: number): string[] {
  if (!/^[\w./-]+$/.test(path)) throw new NotMade("blade would hand TMPDIR's special characters to a shell");
  const { bavail, bsize } = statfsSync(path);
  if (bavail * bsize < 2 * BLOCKS_IN_A_FILE * megabytes * MEGABYTE) {
    throw new NotMade("blade's file could fill the disk");
  }
  return ['disk', 'burn', '--write', '--size', String(megabytes), '--path', path];
}

export async function startLoad(
  laboratory: Laboratory,
  container: Docker.Container,
  load: Load,
): Promise<StopAndCount> {
  const reached = await reach(container);
  const run = async (words: readonly string[]): Promise<StopAndCount> =>
    watch(await create(laboratory, { container: reached, words, forMs: load.forMs }), load.kind);
  if (load.kind === 'cpu-load') return run(cpuWords(load.percent));
  if (load.kind === 'memory-load') return run(await memoryWords(container, load.megabytes));
  const scratch = mkdtempSync(join(laboratory.folder, 'disk-load-'));
  const end = await run(diskWords(scratch, load.megabytes));
  return () => end().finally(() => rm(scratch, { recursive: true, force: true }));
}

async function watch(experiment: Experiment, kind: Load['kind']): Promise<StopAndCount> {
  const worker = workerOf(experiment);
  if (worker === undefined) {
    await destroy(experiment);
    throw new NotMade("blade's worker ended at once");
  }
  // If memory runs out, the kernel must pick the worker and not the node. The watch sees if it is gone already.
  if (kind === 'memory-load') attempt(() => writeFileSync(`/proc/${worker}/oom_score_adj`, '1000'));
  // The worker dies with the node, and its figures with it.
  let consumed = 0;
  const sample = (): number => (consumed = Math.max(consumed, GAUGES[kind].read(worker)));
  const sampling = setInterval(sample, SAMPLE_MS).unref();
  const end = async (): Promise<number> => {
    clearInterval(sampling);
    sample();
    // Left without its parent, `dd` would become a child of the node, which may take its death for a crash of its own.
    const writers = withDescendants([worker]).filter((pid) => readProcessFile(pid, 'comm') === 'dd\n');
    signalAll(writers, 'SIGKILL');
    await destroy(experiment);
    return consumed;
  };

  const deadline = performance.now() + TAKE_HOLD_MS;
  while (sample() < GAUGES[kind].least) {
    if (performance.now() > deadline || !isInReach({ ...experiment.container, pid: worker })) {
      await end();
      throw new NotMade("blade's worker consumed nothing");
    }
    await sleep(SAMPLE_MS / 4);
  }
  return end;
}
