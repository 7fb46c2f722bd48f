import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { CheckResult } from '../../campaign/store/checking.ts';
import { readPlugin } from '../../compose/plugin-file.ts';
import { codeOf, InputError } from '../../model/errors.ts';
import type { Answer, Task } from './check-thread.ts';
import type { CommonOptions } from '../options.ts';

export interface CheckOptions extends Pick<CommonOptions, 'onEvent' | 'signal'> {
  /** A history, or a saved round: its folder or its `result.json`. */
  readonly file: string;
  /** For the search for a legal order. One minute unless given. */
  readonly timeLimitMs?: number;
  /** A module whose workloads' checks are run too. */
  readonly plugin?: string;
}

/** Runs every check that applies to a history, or judges a saved round again. */
export async function check(options: CheckOptions): Promise<CheckResult> {
  const { file, timeLimitMs, signal, onEvent } = options;
  if (timeLimitMs !== undefined && !(timeLimitMs > 0)) {
    throw new InputError('the time limit must be above zero');
  }
  const plugin = options.plugin === undefined ? undefined : readPlugin(options.plugin);
  const answer = await inThread({ file, limits: { timeLimitMs }, plugin }, signal);
  if ('badInput' in answer) throw new InputError(answer.badInput);
  onEvent?.({ kind: 'check', ...answer });
  return answer;
}

/** The search never yields. In a thread of its own it can be stopped, and can fill its heap without ending the process. */
async function inThread(task: Task, signal: AbortSignal | undefined): Promise<Answer> {
  // The caller's own flags, such as --input-type, may not suit a thread.
  const thread = new Worker(new URL('check-thread.js', import.meta.url), { workerData: task, execArgv: [] });
  try {
    const [answer] = (await once(thread, 'message', { signal })) as [string];
    return JSON.parse(answer) as Answer;
  } catch (error) {
    if (!signal?.aborted && codeOf(error) !== 'ERR_WORKER_OUT_OF_MEMORY') throw error;
    const reason = signal?.aborted ? 'interrupted' : 'the history does not fit in memory';
    return { file: task.file, verdict: 'unknown', reason, findings: [], doubts: [reason] };
  } finally {
    await thread.terminate();
  }
}
