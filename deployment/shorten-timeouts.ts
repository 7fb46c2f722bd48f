/** `--fast`: the same cluster with short timers and short logs. */
import type { Timeouts } from '../model/cluster.ts';
import { InputError } from '../model/errors.ts';
import type { Target } from '../targets/target.ts';
import { slowestOf, type Cluster } from './deployment.ts';
import { ServiceEditor } from './launch-editor.ts';
import type { Member } from './service.ts';

const INSTEAD = 'Leave out --fast, and shorten its timeouts in an override file';

export function shortenTimeouts(cluster: Cluster): Cluster {
  const members = cluster.members.map((member): Member => {
    const editor = new ServiceEditor(member.service);
    const timeouts = shortenTimeoutsOf(member, cluster.target, editor);
    return { ...member, service: editor.service, timeouts, changedFiles: editor.files };
  });
  return { ...cluster, members, timeouts: slowestOf(members), isFast: true };
}

/** Whether it may be done unasked. A plug-in that began as a copy may have settings that were never tried on its program. */
export function canShortenTimeouts({ members, target, deployment }: Cluster): boolean {
  if (deployment.plugin) return false;
  return members.every(({ service, timeouts }) => {
    const editor = new ServiceEditor(service);
    const shortened = target.shortenTimeouts?.(editor.launch, timeouts, editor);
    return shortened !== undefined && !('problem' in shortened);
  });
}

/** Edits the service in `editor`, and returns the member's new timers. */
export function shortenTimeoutsOf(member: Member, target: Target, editor: ServiceEditor): Timeouts {
  if (!target.shortenTimeouts) {
    throw new InputError(`--fast does not know the settings of the system "${target.name}". ${INSTEAD}`);
  }
  const timeouts = target.shortenTimeouts(editor.launch, member.timeouts, editor);
  if ('problem' in timeouts) {
    throw member.service.error(`--fast cannot change ${member.name}: ${timeouts.problem}. ${INSTEAD}`);
  }
  return timeouts;
}
