import { setFlagsFromString } from 'node:v8';

/**
 * For a command that traces for long. Left alone, V8 lets garbage grow to three times what is in use. The setting holds
 * for the whole process, so a library must not make it; and in the agent, large messages would cause constant collections.
 */
export function keepHeapTight(): void {
  setFlagsFromString('--heap-growing-percent=50');
}
