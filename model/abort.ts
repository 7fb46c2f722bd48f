/** Aborts `controller` when `signal` aborts, until the returned function is called. */
export function forward(signal: AbortSignal, controller: AbortController): () => void {
  const abort = (): void => controller.abort(signal.reason);
  if (signal.aborted) abort();
  signal.addEventListener('abort', abort);
  return () => signal.removeEventListener('abort', abort);
}

export function aborted(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) =>
    signal.aborted ? resolve() : signal.addEventListener('abort', () => resolve()),
  );
}

/** The result of `work`, unless the signal aborts first: then its reason is thrown. */
export async function unlessAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  // The signal may outlive any number of calls, so no listener is left on it.
  const own = new AbortController();
  const unlink = forward(signal, own);
  await Promise.race([work.catch(() => undefined), aborted(own.signal)]);
  unlink();
  signal.throwIfAborted();
  return work;
}

/** Runs `work` with a signal that aborts when `signal` does, or after `limitMs`. */
export async function withDeadline<Result>(
  signal: AbortSignal,
  limitMs: number,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const controller = new AbortController();
  const unlink = forward(signal, controller);
  const timer = setTimeout(() => controller.abort(), limitMs);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

/** Like `Promise.all`, but nothing is still under way when it fails. */
export async function allEnded<Value>(promises: readonly Promise<Value>[]): Promise<Value[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
