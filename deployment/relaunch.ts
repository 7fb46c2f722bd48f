/** How a member is started once steps have changed its launch. */
import assert from 'node:assert';
import type { LaunchChange } from '../faults/primitives.ts';
import { InputError } from '../model/errors.ts';
import type { Cluster } from './deployment.ts';
import { withDataKept } from './detection/detect.ts';
import { ServiceEditor } from './launch-editor.ts';
import type { Member } from './service.ts';
import { shortenTimeoutsOf } from './shorten-timeouts.ts';

/** Starts again from the service as it is written, so that our own edits suit the new image and command. */
export function relaunched(member: Member, change: LaunchChange, cluster: Cluster): Member {
  const { target, deployment } = cluster;
  const written = deployment.instances.find(({ name }) => name === member.name)?.service;
  assert(written, `${member.name} is no instance of the deployment`);
  const { image = written.image, command = written.command, joining } = change;
  const editor = new ServiceEditor(withDataKept({ ...written, image, command }, target));
  if (cluster.isFast) shortenTimeoutsOf(member, target, editor);
  if (joining) {
    const problem = target.launchToJoin
      ? target.launchToJoin(editor.launch, joining, editor)
      : `the system "${target.name}" does not say how`;
    if (problem !== undefined) {
      throw new InputError(`cannot start ${member.name} as a member that joins: ${problem}`);
    }
  }
  return { ...member, service: editor.service, changedFiles: editor.files };
}
