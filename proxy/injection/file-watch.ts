import type { FileMatch } from '../../model/sequence/file.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';

export type WatchFiles = (matches: readonly FileMatch[]) => Promise<void>;

/**
 * Tells the file layer which operations must wait for the proxy. On a busy machine such a wait makes a disk slow enough
 * to cost elections, so only those are watched that a step of the present episode may fire on.
 */
export class FileWatch {
  #watched = '';
  #inForce = Promise.resolve();

  constructor(private readonly watchFiles: WatchFiles) {}

  /** Resolves once the triggers of these steps are watched, and no others. */
  follow(steps: Sequence): Promise<void> {
    const matches = steps.flatMap(({ when }) =>
      when.kind === 'file' ? { at: when.at, path: when.path } : [],
    );
    const watched = matches.map(({ at, path }) => `${at} ${path}`).join();
    if (watched !== this.#watched) [this.#watched, this.#inForce] = [watched, this.watchFiles(matches)];
    return this.#inForce;
  }
}
