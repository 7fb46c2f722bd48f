import { availableParallelism, cpus } from 'node:os';
import { sum } from 'd3-array';
import type { Timeouts } from '../../model/cluster.ts';
import type { MachineReading } from '../../model/machine.ts';
import { watchStalls } from './stalls.ts';

/** One stall says little about a machine, so a shorter session counts as this long. */
const SHORTEST_WINDOW_MS = 10_000;

/** Watches the machine from the start of a session. Returns what gives a reading. */
export function watchMachine(timeouts: Timeouts, ending: AbortSignal): () => MachineReading {
  const freeBytesBefore = process.availableMemory();
  const readStalls = watchStalls(timeouts, ending);
  return () => {
    const { stalledMs, windowMs } = readStalls();
    const times = cpus().map(({ times }) => times);
    return {
      cores: availableParallelism(),
      cpuMs: sum(times.flatMap((each) => Object.values(each))),
      idleMs: sum(times, ({ idle }) => idle),
      freeBytesBefore,
      freeBytes: process.availableMemory(),
      stalledShare: stalledMs / Math.max(windowMs, SHORTEST_WINDOW_MS),
    };
  };
}
