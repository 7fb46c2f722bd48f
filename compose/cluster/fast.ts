/** `--fast`: the same cluster with short timers and short logs. */
import { chmodSync, writeFileSync } from 'node:fs';
import { posix } from 'node:path';
import { InputError } from '../../model/errors.ts';
import { slowestOf } from './detect.ts';
import type { Cluster, Member } from './detect.ts';
import { ServiceEditor } from './launch-editor.ts';
import { launchOf } from './launch.ts';
import { configTargetOf } from './mounted-files.ts';
import type { Grant } from './mounted-files.ts';
import type { Workspace } from '../../runtime/host/workspace.ts';

const INSTEAD = 'Leave out --fast, and shorten its timeouts in an override file';

export function hastened(cluster: Cluster): Cluster {
  const { project, target } = cluster;
  const members = cluster.members.map((member): Member => {
    if (!target.shortenTimeouts) {
      throw new InputError(`--fast does not know the settings of the system "${target.name}". ${INSTEAD}`);
    }
    const editor = new ServiceEditor(member.service, project.model);
    const timeouts = target.shortenTimeouts(launchOf(member.service, project.model), member.timeouts, editor);
    if ('problem' in timeouts) {
      const cause = `--fast cannot change ${member.name}: ${timeouts.problem}. ${INSTEAD}`;
      throw project.error(['services', member.serviceName], cause);
    }
    return { ...member, service: editor.service, timeouts, changedFiles: editor.files };
  });
  return { ...cluster, members, timeouts: slowestOf(members) };
}

/** Writes the members' changed files into the workspace, and mounts them in place of the user's. */
export function withChangedFilesMounted(cluster: Cluster, workspace: Workspace): Cluster {
  const members = cluster.members.map((member): Member => {
    const { name, service, changedFiles } = member;
    if (!changedFiles?.size) return member;
    const mounts = [...changedFiles].map(([target, text], index) => {
      const source = workspace.path(`changed-${name}-${index}`);
      writeFileSync(source, text);
      // It may be a script, and the member any user. The workspace keeps out this machine's other users.
      chmodSync(source, 0o755);
      return { type: 'bind', source, target, read_only: true };
    });
    const volumes = (service.volumes ?? []).filter(
      ({ target }) => !changedFiles.has(posix.resolve('/', target)),
    );
    const configs = (service.configs as Grant[] | undefined)?.filter(
      (grant) => !changedFiles.has(configTargetOf(grant)),
    );
    return { ...member, service: { ...service, volumes: [...volumes, ...mounts], configs } };
  });
  return { ...cluster, members };
}
