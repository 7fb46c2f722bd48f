/** Loaded into the command and the agent, where it notes their memory after each of its garbage collections. */
import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';

const INTERVAL_MS = 5000;

/** Agents are in process namespaces of their own, where their ids may be equal. */
const ID = randomUUID();

export interface Sample {
  readonly id: string;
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
    id: ID,
    program: process.argv[1] ?? '',
    heapBytes: heapUsed + external,
    residentBytes: rss,
    handles,
  };
  appendFileSync(process.env.MEMORY_SAMPLES ?? '', `${JSON.stringify(sample)}\n`);
}, INTERVAL_MS).unref();
