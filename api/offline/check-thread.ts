/** The thread in which `check` works. */
import { parentPort, workerData } from 'node:worker_threads';
import { checkFile } from '../../campaign/store/checking.ts';
import type { CheckResult } from '../../campaign/store/checking.ts';
import type { Limits } from '../../checker/oracle.ts';
import { InputError } from '../../model/errors.ts';

export interface Task {
  readonly file: string;
  readonly limits: Limits;
}

/** An error loses its class between threads. */
export type Answer = CheckResult | { readonly badInput: string };

const { file, limits } = workerData as Task;
const answer: Answer = await checkFile(file, limits).catch((error: unknown) => {
  if (error instanceof InputError) return { badInput: error.message };
  throw error;
});
// By way of JSON, so that the library and `--json` give the same values.
parentPort?.postMessage(JSON.stringify(answer));
