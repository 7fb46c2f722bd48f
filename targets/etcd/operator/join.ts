import type { Joining } from '../../../model/cluster.ts';
import type { Launch, LaunchEditor } from '../../target.ts';
import { isBitnami } from '../image.ts';
import { changeSettings, settingsOf } from '../settings.ts';

/**
 * What a member says as it exits: that it was removed, or that it is new and found no peer that knows of it. One that
 * learns of its removal while it starts ends with a fatal line about its listener.
 */
export const OUTSIDER_OUTPUT =
  /permanently removed|cannot fetch cluster info|error validating peerURLs|incompatible with current running cluster|listener failed.*server is stopping/;

export function launchToJoin(launch: Launch, joining: Joining, editor: LaunchEditor): string | undefined {
  if (isBitnami(launch)) return "its image's set-up changes the membership by itself";
  if (settingsOf(launch)('initial-cluster') === undefined) return 'its settings have no initial-cluster';
  return changeSettings(launch, { ...joining, 'initial-cluster-state': 'existing' }, editor);
}
