import { chmodSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import type { Cluster } from '../../deployment/deployment.ts';
import { withMounts, type Mount } from '../../deployment/service.ts';
import type { Workspace } from '../host/workspace.ts';

/** Writes the members' changed files into the workspace, and mounts them in place of the user's. */
export function withChangedFilesMounted(cluster: Cluster, workspace: Workspace): Cluster {
  const members = cluster.members.map((member) => {
    const { name, service, changedFiles = new Map<string, string>() } = member;
    const added = [...changedFiles].map(([target, text], index): Mount => {
      const source = workspace.path(`changed-${name}-${index}`);
      writeFileSync(source, text);
      // It may be a script, and the member any user. The workspace keeps out this machine's other users.
      chmodSync(source, 0o755);
      return { type: 'bind', source, target, isReadOnly: true, error: service.error };
    });
    const kept = service.mounts.filter(({ target }) => !changedFiles.has(posix.resolve('/', target)));
    return withMounts(member, [...kept, ...added]);
  });
  return { ...cluster, members };
}
