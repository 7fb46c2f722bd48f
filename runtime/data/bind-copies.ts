import { chmodSync, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import type { Deployment } from '../../deployment/deployment.ts';
import { isKernelPath, isWithin, outermostOf } from '../../deployment/paths.ts';
import { withMounts, type Instance, type Mount } from '../../deployment/service.ts';

export interface BindCopy {
  readonly original: string;
  readonly copy: string;
}

/**
 * Decides which bind mounts are swapped for copies: the writable ones, and those that the engine would create or relabel.
 * Any mount of a path inside one of those sees the same copy, so that what one service writes another still reads.
 */
export class BindCopies {
  readonly #copyByRoot: ReadonlyMap<string, string>;
  readonly #emptyFolders: string[] = [];

  constructor(
    instances: readonly Instance[],
    private readonly folder: string,
  ) {
    const roots = outermostOf(
      instances.flatMap(({ service }) => service.mounts.flatMap((mount) => originalOf(mount) ?? [])),
    );
    this.#copyByRoot = new Map(roots.map((root, index) => [root, join(folder, String(index))]));
  }

  /** Makes the folders that start empty, and returns what is left to copy. */
  prepare(): BindCopy[] {
    const copies = [...this.#copyByRoot].map(([original, copy]) => ({ original, copy }));
    const missing = copies.filter(({ original }) => !existsSync(original));
    for (const path of [...this.#emptyFolders, ...missing.map(({ copy }) => copy)]) {
      mkdirSync(path, { recursive: true });
      // As on a tmpfs, any user of the container may write there.
      chmodSync(path, 0o1777);
    }
    if (copies.length > 0) mkdirSync(this.folder, { recursive: true });
    return copies.filter((copy) => !missing.includes(copy));
  }

  /**
   * The instance with its mounts as they are really made. A tmpfs becomes a folder, since it is emptied at every start:
   * a restart would lose the member's log, and the crash that follows would be our doing.
   */
  applyTo<Some extends Instance>(instance: Some, { keepsTmpfs = false } = {}): Some {
    const mounts = instance.service.mounts.map((mount): Mount => {
      if (mount.type === 'bind' && mount.source) return this.#redirect(mount, mount.source);
      if (mount.type !== 'tmpfs' || keepsTmpfs) return mount;
      const source = join(this.folder, `tmpfs-${this.#emptyFolders.length}`);
      this.#emptyFolders.push(source);
      return { type: 'bind', source, target: mount.target, error: mount.error };
    });
    return withMounts(instance, mounts);
  }

  #redirect(mount: Mount, source: string): Mount {
    if (isKernelPath(source)) return { ...mount, isReadOnly: true };
    const path = realPathOf(source);
    const [root, copy] = [...this.#copyByRoot].find(([candidate]) => isWithin(candidate, path)) ?? [];
    return root === undefined || copy === undefined
      ? mount
      : { ...mount, source: join(copy, relative(root, path)) };
  }
}

/** Refuses a mount whose copy would have to go inside itself. */
export function checkCopyable({ services }: Deployment): void {
  for (const mount of services.flatMap(({ mounts }) => mounts)) {
    const original = originalOf(mount);
    if (original === undefined || !isWithin(original, realPathOf(tmpdir()))) continue;
    throw mount.error(
      `${original} is mounted writable, and cannot be swapped for a copy because the copy would lie inside it; mount it read-only, or set TMPDIR`,
    );
  }
}

/** The user's path, if the mount needs a copy. A socket, a device or the kernel's own folders hold no data. */
function originalOf({ type, source, isReadOnly, isRelabelled }: Mount): string | undefined {
  if (type !== 'bind' || source === undefined || isKernelPath(source)) return undefined;
  const stats = statSync(source, { throwIfNoEntry: false });
  const isChanged = !isReadOnly || isRelabelled;
  return !stats || (isChanged && (stats.isFile() || stats.isDirectory())) ? realPathOf(source) : undefined;
}

export function isCopied(mount: Mount): boolean {
  return originalOf(mount) !== undefined;
}

/** Resolves links as far as the path exists. */
export function realPathOf(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(realPathOf(dirname(path)), basename(path));
}
