import pWaitFor from 'p-wait-for';

const POLL_MS = 10;

/**
 * Tries `attempt` until it gives something. Gives nothing if `limitMs` passes first. An attempt that is under way
 * at the limit still counts, which it would not with p-wait-for's own timeout.
 */
export async function until<Result>(
  attempt: () => Result | undefined | false | Promise<Result | undefined | false>,
  limitMs: number,
  signal?: AbortSignal,
): Promise<Result | undefined> {
  const deadline = performance.now() + limitMs;
  let result: Result | undefined;
  const isOver = async (): Promise<boolean> => {
    signal?.throwIfAborted();
    const outcome = await attempt();
    result = outcome === false ? undefined : outcome;
    return result !== undefined || performance.now() >= deadline;
  };
  await pWaitFor(isOver, { interval: POLL_MS });
  return result;
}
