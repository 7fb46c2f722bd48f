import { chmodSync, chownSync, lstatSync, mkdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { EnvironmentError } from '../../../model/errors.ts';
import type { DataFolder } from './calls.ts';

/** The folder to cover. If the member has yet to make it, we do. */
export function realFolderOf({ node, target, source, path, isForAnyUser }: DataFolder): string {
  let folder = source;
  for (const name of path.split('/').filter(Boolean)) {
    const { mode, uid, gid } = statSync(folder);
    folder = join(folder, name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (stats?.isDirectory()) continue;
    // A link means something else here than to the member, and could lead to the user's own files.
    if (stats) {
      throw new EnvironmentError(
        `${name} in ${node}'s data folder ${target} is a link or a file. To mend this: mount a volume at ${target}`,
      );
    }
    // Whoever may write to the folder above may write to this one.
    mkdirSync(folder);
    chownSync(folder, uid, gid);
    chmodSync(folder, mode);
  }
  if (isForAnyUser && statSync(folder).uid === 0) chmodSync(folder, 0o777);
  return folder;
}
