import { setFlagsFromString } from 'node:v8';

let isTightNow = false;

/**
 * Left alone, V8 lets garbage grow to three times what is in use. A tight heap is collected sooner, but constantly
 * while large messages pass. The setting holds for the whole process, so a library must not make it.
 */
export function keepHeapTight(isTight = true): void {
  if (isTight !== isTightNow) setFlagsFromString(`--heap-growing-percent=${isTight ? 50 : 0}`);
  isTightNow = isTight;
}
