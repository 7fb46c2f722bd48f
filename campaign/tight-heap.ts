import { setFlagsFromString } from 'node:v8';

/**
 * For a process of ours that traces for long. Left alone, V8 lets garbage grow to three times what is in use, and
 * such a heap is small enough to collect often. The setting holds for the whole process, so a library must not make it.
 */
export function keepHeapTight(): void {
  setFlagsFromString('--heap-growing-percent=50');
}
