import { setTimeout as sleep } from 'node:timers/promises';
import { fieldOf } from '../../runtime/host/process-table.ts';
import { median, printRow } from './figures.ts';

const PERIODS = 6;
const SAMPLES = 20;

/** Prints the processes' resident memory for each sixth of a run. */
export async function watchMemory(pids: Readonly<Record<string, number>>, durationMs: number): Promise<void> {
  printRow('median resident MB until', ...Object.keys(pids));
  for (let period = 1; period <= PERIODS; period++) {
    const samples = Object.values(pids).map((pid) => ({ pid, kilobytes: [] as number[] }));
    for (let sample = 0; sample < SAMPLES; sample++) {
      await sleep(durationMs / PERIODS / SAMPLES);
      for (const { pid, kilobytes } of samples) kilobytes.push(Number(fieldOf(pid, 'status', 'VmRSS')));
    }
    const minute = `minute ${((period * durationMs) / PERIODS / 60_000).toFixed(1)}`;
    printRow(minute, ...samples.map(({ kilobytes }) => ((median(kilobytes) * 1024) / 1e6).toFixed(0)));
  }
}
