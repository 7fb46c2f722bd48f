import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { Workspace } from './workspace.ts';

const open = new Set<ScratchFolder>();

function removeAll(): void {
  for (const folder of open) folder.remove();
}

/** A folder that is removed at the latest when this process exits, or by `down` if it is killed. */
export class ScratchFolder {
  readonly path: string;
  readonly #workspace: Workspace;

  constructor(purpose: string) {
    this.#workspace = new Workspace({ out: resolve(purpose), runtime: 'local' });
    this.path = this.#workspace.path('root');
    if (open.size === 0) process.once('exit', removeAll);
    open.add(this);
  }

  remove(): void {
    rmSync(this.#workspace.path(), { recursive: true, force: true });
    open.delete(this);
    if (open.size === 0) process.off('exit', removeAll);
  }
}
