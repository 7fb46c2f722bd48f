/** Loaded into the command and the agent, where it notes their memory after each of its garbage collections. */
import { appendFileSync } from 'node:fs';

const INTERVAL_MS = 3000;

export interface Sample {
  readonly program: string;
  /** With the buffers that it holds. */
  readonly heapBytes: number;
  readonly residentBytes: number;
  /** Sockets, timers, child processes and the like. */
  readonly handles: number;
}

setInterval(() => {
  globalThis.gc?.();
  const { heapUsed, external, rss } = process.memoryUsage();
  const handles = process.getActiveResourcesInfo().length;
  const sample: Sample = {
    program: process.argv[1] ?? '',
    heapBytes: heapUsed + external,
    residentBytes: rss,
    handles,
  };
  appendFileSync(process.env.MEMORY_SAMPLES ?? '', `${JSON.stringify(sample)}\n`);
}, INTERVAL_MS).unref();
