import type { Readable } from 'node:stream';
import type { Load } from '../../../faults/kinds/loads.ts';
import type { StopAndCount } from '../runtime-nemesis.ts';

/** While a CPU load is busy, it has this many times the node's claim to their core. */
export const CPU_WEIGHT = 32;

export interface Worker {
  readonly stdout: Readable;
  readonly stderr: Readable;
  remove(): Promise<void>;
}

/** What a runtime does to make a load bear on one node. */
export interface LoadSite {
  /** A folder, as a worker sees it, on the disk that holds the nodes' data. */
  readonly scratchFolder: string;
  /** Leaves the node no way round the load, such as another core. Returns the way to undo that. */
  confine(load: Load): Promise<() => Promise<void>>;
  /** Runs Node with these arguments beside the load's node. */
  startWorker(load: Load, args: readonly string[]): Promise<Worker>;
  /** Runs strace with these arguments on all of a node's processes. If we are killed, it ends within `limitMs`. */
  startStrace(node: string, args: readonly string[], limitMs: number): Promise<Worker>;
}

/** Starts a load, and keeps its node confined for as long as it lasts. */
export async function startConfined(
  site: Pick<LoadSite, 'confine'>,
  load: Load,
  start: () => Promise<StopAndCount>,
): Promise<StopAndCount> {
  const end = await start();
  const release = await site.confine(load).catch(async (error: unknown) => {
    await end();
    throw error;
  });
  return () => end().finally(release);
}

/** Reads a list such as `0-2,5`. */
function coresIn(list: string): number[] {
  return list.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

/** One of the listed cores for a member: another for each, as far as they go round. */
export function coreFor(member: string, members: readonly string[], list: string): string {
  const cores = coresIn(list);
  return String(cores[members.indexOf(member) % cores.length]);
}
