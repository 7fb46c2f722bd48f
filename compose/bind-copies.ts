import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { ComposeModel } from './project.ts';

export interface BindCopy {
  /** Absent if the user's path does not exist, and the copy is a new empty folder. */
  readonly original?: string;
  readonly copy: string;
}

/**
 * Decides which bind mounts are swapped for copies: the writable ones, and missing ones, which the engine would create.
 * Any mount of a path inside one of those sees the same copy, so that what one service writes another still reads.
 */
export class BindCopies {
  readonly #copyByRoot: ReadonlyMap<string, string>;

  constructor(model: ComposeModel, folder: string) {
    const sources = Object.values(model.services)
      .flatMap((service) => service.volumes ?? [])
      .flatMap(({ type, source, read_only }) =>
        type === 'bind' && source && needsCopy(source, read_only) ? [real(source)] : [],
      );
    const roots = [...new Set(sources)].filter(
      (path) => !sources.some((other) => other !== path && isWithin(other, path)),
    );
    this.#copyByRoot = new Map(roots.map((root, index) => [root, join(folder, String(index))]));
  }

  get copies(): BindCopy[] {
    return [...this.#copyByRoot].map(([root, copy]) => ({
      original: existsSync(root) ? root : undefined,
      copy,
    }));
  }

  /** What to mount in place of `source`. */
  substitute(source: string): string {
    const path = real(source);
    const [root, copy] = [...this.#copyByRoot].find(([candidate]) => isWithin(candidate, path)) ?? [];
    return root === undefined || copy === undefined ? source : join(copy, relative(root, path));
  }
}

/** A socket or a device is no data, and cannot be copied. */
function needsCopy(source: string, isReadOnly = false): boolean {
  const stats = statSync(source, { throwIfNoEntry: false });
  return !stats || (!isReadOnly && (stats.isFile() || stats.isDirectory()));
}

/** Resolves links as far as the path exists. */
function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

function isWithin(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}
