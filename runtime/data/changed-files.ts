import { chmodSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import type { Cluster } from '../../deployment/deployment.ts';
import { withMounts, type Member, type Mount } from '../../deployment/service.ts';
import type { Workspace } from '../host/workspace.ts';

/** Writes the members' changed files into the workspace, and mounts them in place of the user's. */
export function withChangedFilesMounted(cluster: Cluster, workspace: Workspace): Cluster {
  const members = cluster.members.map((member) => {
    const { service } = member;
    const files = writeChangedFiles(member, workspace, 'changed');
    const added = [...files].map(([target, source]): Mount => ({
      type: 'bind',
      source,
      target,
      isReadOnly: true,
      error: service.error,
    }));
    const kept = service.mounts.filter(({ target }) => !files.has(posix.resolve('/', target)));
    return withMounts(member, [...kept, ...added]);
  });
  return { ...cluster, members };
}

/** Returns where each was written, by its path in the member. */
export function writeChangedFiles(member: Member, workspace: Workspace, prefix: string): Map<string, string> {
  const written = [...(member.changedFiles ?? [])].map(([target, text], index): [string, string] => {
    const source = workspace.path(`${prefix}-${member.name}-${index}`);
    writeFileSync(source, text);
    // It may be a script, and the member any user. The workspace keeps out this machine's other users.
    chmodSync(source, 0o755);
    return [target, source];
  });
  return new Map(written);
}
