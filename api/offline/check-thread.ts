/** The thread in which `check` works. */
import { parentPort, workerData } from 'node:worker_threads';
import { checkFile, type CheckResult } from '../../campaign/store/checking.ts';
import type { Limits } from '../../checker/oracle.ts';
import { InputError } from '../../model/errors.ts';
import { loadPlugin, type PluginSource } from '../../targets/plugin.ts';

export interface Task {
  readonly file: string;
  readonly limits: Limits;
  readonly plugin?: PluginSource;
}

/** An error loses its class between threads. */
export type Answer = CheckResult | { readonly badInput: string };

async function work({ file, limits, plugin }: Task): Promise<Answer> {
  return checkFile(file, limits, plugin && (await loadPlugin(plugin)).workloadSet);
}

const answer = await work(workerData as Task).catch((error: unknown): Answer => {
  if (error instanceof InputError) return { badInput: error.message };
  throw error;
});
// By way of JSON, so that the library and `--json` give the same values.
parentPort?.postMessage(JSON.stringify(answer));
