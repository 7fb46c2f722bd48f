import { chmodSync, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { lastingMounts } from '../../compose/mounts.ts';
import type { Mount, Project, Service } from '../../compose/project.ts';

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
    services: readonly Service[],
    private readonly folder: string,
  ) {
    const sources = services.flatMap(({ volumes = [] }) =>
      volumes.flatMap((mount) => originalOf(mount) ?? []),
    );
    const roots = [...new Set(sources)].filter(
      (path) => !sources.some((other) => other !== path && isWithin(other, path)),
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

  /** A service's mounts as they are really made. `keepsTmpfs` is for a service that we never restart. */
  mountsOf(service: Service, { keepsTmpfs = false } = {}): Mount[] {
    const volumes = service.volumes?.map((mount) =>
      mount.type === 'bind' && mount.source ? this.#harmless(mount, mount.source) : mount,
    );
    if (keepsTmpfs) return volumes ?? [];
    return lastingMounts({ ...service, volumes }, () => {
      const path = join(this.folder, `tmpfs-${this.#emptyFolders.length}`);
      this.#emptyFolders.push(path);
      return path;
    });
  }

  #harmless(mount: Mount, source: string): Mount {
    if (isKernels(source)) return { ...mount, read_only: true };
    const path = real(source);
    const [root, copy] = [...this.#copyByRoot].find(([candidate]) => isWithin(candidate, path)) ?? [];
    return root === undefined || copy === undefined
      ? mount
      : { ...mount, source: join(copy, relative(root, path)) };
  }
}

/** Refuses a mount whose copy would have to go inside itself. */
export function checkCopyable(project: Project): void {
  for (const [name, { volumes = [] }] of Object.entries(project.model.services)) {
    volumes.forEach((mount, index) => {
      const original = originalOf(mount);
      if (original === undefined || !isWithin(original, real(tmpdir()))) return;
      const cause = `${original} is mounted writable, and cannot be swapped for a copy because the copy would lie inside it; mount it read-only, or set TMPDIR`;
      throw project.error(['services', name, 'volumes', index], cause);
    });
  }
}

/** The user's path, if the mount needs a copy. A socket, a device or the kernel's own folders hold no data. */
function originalOf({ type, source, read_only, bind }: Mount): string | undefined {
  if (type !== 'bind' || source === undefined || isKernels(source)) return undefined;
  const stats = statSync(source, { throwIfNoEntry: false });
  const isChanged = !read_only || bind?.selinux !== undefined;
  return !stats || (isChanged && (stats.isFile() || stats.isDirectory())) ? real(source) : undefined;
}

export function isCopied(mount: Mount): boolean {
  return originalOf(mount) !== undefined;
}

export function isKernels(path: string): boolean {
  return /^\/(sys|proc|dev(?!\/shm\/))(\/|$)/.test(path);
}

/** Resolves links as far as the path exists. */
export function real(path: string): string {
  return existsSync(path) ? realpathSync(path) : join(real(dirname(path)), basename(path));
}

export function isWithin(folder: string, path: string): boolean {
  return !/^\.\.(\/|$)/.test(relative(folder, path));
}
