/** A run's scratch folder and its identity, by which `down` tells a live run from a dead one. */
import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { codeOf, EnvironmentError, messageOf } from '../../model/errors.ts';
import { startOf } from './process-table.ts';
import { execute } from './programs.ts';

export interface Owner {
  readonly id: string;
  readonly host: string;
  readonly pid: number;
  /** Tells the process from a later one with the same id, where the system says when it started. */
  readonly started?: string;
  readonly folder: string;
  /** The run's `--out`. */
  readonly out: string;
  readonly runtime: string;
}

const OWNER_FILE = 'owner.json';

function home(): string {
  const folder = join(tmpdir(), `conan-proxy-${process.getuid?.() ?? 'runs'}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) {
    throw new EnvironmentError(
      `${folder} belongs to someone else. To mend this: set TMPDIR to a folder of your own`,
    );
  }
  return folder;
}

export function folderOf(id: string): string {
  return join(home(), id.replace(/[^\w-]/g, '_') || '_');
}

/** Machines can share an engine, and none can tell whether another's run is alive. */
export function isOnThisMachine({ host }: Owner): boolean {
  return host === hostname();
}

export function isAlive({ pid, started }: Owner): boolean {
  if (started !== undefined) return startOf(pid) === started;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

export function listOwners(): Owner[] {
  return readdirSync(home()).flatMap((id) => {
    try {
      return JSON.parse(readFileSync(join(home(), id, OWNER_FILE), 'utf8')) as Owner;
    } catch (error) {
      // That run is just starting or ending.
      if (codeOf(error) === 'ENOENT') return [];
      throw error;
    }
  });
}

export async function removeFolder(folder: string): Promise<void> {
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true });
  await remove().catch(async () => {
    // A copy keeps the modes of the user's folders, which may forbid deleting from them.
    await execute('chmod', ['-R', 'u+rwX', folder]);
    await remove();
  });
}

export class Workspace {
  readonly owner: Owner;
  readonly #cleanups: (() => unknown)[] = [];

  constructor(run: Pick<Owner, 'out' | 'runtime'>) {
    const id = `conan-${randomBytes(4).toString('hex')}`;
    const folder = folderOf(id);
    this.owner = { id, host: hostname(), pid: process.pid, started: startOf(process.pid), folder, ...run };
    mkdirSync(folder);
    writeFileSync(this.path('owner.new'), JSON.stringify(this.owner));
    renameSync(this.path('owner.new'), this.path(OWNER_FILE));
  }

  /** Runs `use`, and then removes all that it started, however it ends. */
  static async with<Result>(
    run: Pick<Owner, 'out' | 'runtime'>,
    logger: Logger,
    use: (workspace: Workspace) => Promise<Result>,
  ): Promise<Result> {
    const workspace = new Workspace(run);
    try {
      return await use(workspace);
    } finally {
      await workspace.release().catch((error: unknown) => {
        logger.warn(
          `could not remove all that was started (${messageOf(error)}); "conan-proxy down" removes the rest`,
        );
      });
    }
  }

  /** Refuses a second run with the same `--out`. Each registers before it checks, so at least one sees the other. */
  checkAlone(): void {
    const { out, pid } = this.owner;
    const other = listOwners().find((run) => run.out === out && run.pid !== pid && isAlive(run));
    if (!other) return;
    throw new EnvironmentError(
      `another run (process ${other.pid}) is writing into ${out}; name another --out`,
    );
  }

  path(...parts: string[]): string {
    return join(this.owner.folder, ...parts);
  }

  /** Cleanups run in the reverse of this order. */
  onRelease(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  /** Tries every cleanup. If one fails the folder stays, so that `down` finds the run and finishes the job. */
  async release(): Promise<void> {
    const failures: unknown[] = [];
    for (const cleanup of this.#cleanups.splice(0).reverse()) {
      await Promise.resolve()
        .then(cleanup)
        .catch((error: unknown) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
    await removeFolder(this.owner.folder);
  }
}
