import { availableParallelism, cpus } from 'node:os';
import { sum } from 'd3-array';
import type { MachineReading } from '../../model/machine.ts';

const TICK_MS = 50;

/** Watches the machine from the start of a session to its end. */
export class MachineWatch {
  readonly #beganMs = performance.now();
  readonly #freeBytesBefore = process.availableMemory();
  readonly #timer = setInterval(() => this.#ticks++, TICK_MS);
  #ticks = 0;

  finish(): MachineReading {
    clearInterval(this.#timer);
    const times = cpus().map(({ times }) => times);
    const dueTicks = Math.floor((performance.now() - this.#beganMs) / TICK_MS);
    return {
      cores: availableParallelism(),
      cpuMs: sum(times.flatMap((each) => Object.values(each))),
      idleMs: sum(times, ({ idle }) => idle),
      freeBytesBefore: this.#freeBytesBefore,
      freeBytes: process.availableMemory(),
      // Node counts each interval from when the last one fired, so the ticks that are missing add up its delays.
      lateShare: 1 - (this.#ticks + 1) / (dueTicks + 1),
    };
  }
}
