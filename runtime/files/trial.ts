/** Finds out whether the file layer works here, by trying it. */
import { EnvironmentError, InputError } from '../../model/errors.ts';
import type { AgentStreams } from '../runtime.ts';
import { FileLayer } from './layer.ts';
import type { DataFolder } from './server/calls.ts';

/** A failure of the server also fails the call that it was serving. */
const UNHEARD = { reach: () => Promise.resolve(), onActivity: () => undefined, onError: () => undefined };

/** Has a server cover the folders, and end. */
export async function tryCovering(server: AgentStreams, folders: readonly DataFolder[]): Promise<void> {
  const layer = new FileLayer();
  await layer.start(server, folders, UNHEARD, UNHEARD).finally(() => layer.stop());
}

/** A folder to try it on, inside this one. */
export function scratchIn(source: string): DataFolder[] {
  return [{ node: 'trial', target: '/', source, path: 'trial' }];
}

/** What the machine or the cluster lacks, if `trial` is refused. */
export async function refusalOf(trial: () => Promise<void>): Promise<string | undefined> {
  try {
    await trial();
    return undefined;
  } catch (error) {
    if (error instanceof EnvironmentError || error instanceof InputError) return error.message;
    throw error;
  }
}
