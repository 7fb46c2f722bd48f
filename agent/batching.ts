/**
 * Most of what a small message costs, here and in the members, is waking up for it with cold caches. So while several
 * clusters are served, the event loop sleeps between its turns, and each turn finds more to do. On a machine that is
 * full enough for that, the scheduler makes messages wait as long.
 */
const NAP_MS = 3;

const NEVER_SIGNALLED = new Int32Array(new SharedArrayBuffer(4));

let sessions = 0;
let isNapping = false;

/** Counts a session until the signal aborts. */
export function batchWhileShared(ending: AbortSignal): void {
  sessions++;
  ending.addEventListener('abort', () => sessions--, { once: true });
  if (!isNapping) nap();
}

function nap(): void {
  isNapping = sessions > 1;
  if (!isNapping) return;
  Atomics.wait(NEVER_SIGNALLED, 0, 0, NAP_MS);
  setImmediate(nap);
}
