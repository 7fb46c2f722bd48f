/** `--fast`: the same cluster with short timers and short logs. */
import { InputError } from '../model/errors.ts';
import { slowestOf, type Cluster } from './deployment.ts';
import { ServiceEditor } from './launch-editor.ts';
import { launchOf } from './launch.ts';
import type { Member } from './service.ts';

const INSTEAD = 'Leave out --fast, and shorten its timeouts in an override file';

export function shortenTimeouts(cluster: Cluster): Cluster {
  const { target } = cluster;
  const members = cluster.members.map((member): Member => {
    if (!target.shortenTimeouts) {
      throw new InputError(`--fast does not know the settings of the system "${target.name}". ${INSTEAD}`);
    }
    const editor = new ServiceEditor(member.service);
    const timeouts = target.shortenTimeouts(launchOf(member.service), member.timeouts, editor);
    if ('problem' in timeouts) {
      throw member.service.error(`--fast cannot change ${member.name}: ${timeouts.problem}. ${INSTEAD}`);
    }
    return { ...member, service: editor.service, timeouts, changedFiles: editor.files };
  });
  return { ...cluster, members, timeouts: slowestOf(members) };
}
