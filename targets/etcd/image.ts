/** What the usual images make of a service's command. */
import type { ImageLaunch } from '../target.ts';

export const BITNAMI_DATA_FOLDER = '/bitnami/etcd/data';
const BITNAMI_SCRIPTS = '/opt/bitnami/scripts/etcd';

/**
 * Bitnami's set-up first starts etcd in the background on the data that it finds. If that crashes, the set-up deletes
 * it and joins as a new member. It does neither for a member without peers or a password, and still writes the
 * configuration. This is given the folder of the scripts as `$0`, which the oldest images do not have.
 */
const START_ON_OWN_DATA = `
test -x "$0/setup.sh" || exec etcd
if test -d "$ETCD_DATA_DIR/member"; then
  ETCD_INITIAL_CLUSTER= ETCD_ROOT_PASSWORD= ALLOW_NONE_AUTHENTICATION=yes "$0/setup.sh"
else
  "$0/setup.sh"
fi && exec "$0/run.sh" "$@"`;

const BITNAMI_COMMAND = ['sh', '-c', START_ON_OWN_DATA, BITNAMI_SCRIPTS];

export function isBitnami({ image = '' }: ImageLaunch): boolean {
  return /(^|\/)bitnami\w*[/-]etcd([:@]|$)/.test(image);
}

/** The entrypoint runs the set-up only for the image's own command. */
export function dataKeepingCommand(service: ImageLaunch, command: readonly string[]): string[] | undefined {
  const [program, ...flags] = command;
  const runsSetUp = program === undefined ? isBitnami(service) : program === `${BITNAMI_SCRIPTS}/run.sh`;
  return runsSetUp ? [...BITNAMI_COMMAND, ...flags] : undefined;
}

export function imageCommand({ image = '' }: ImageLaunch, command: readonly string[]): string[] | undefined {
  if (command.includes(START_ON_OWN_DATA)) return ['etcd', ...command.slice(BITNAMI_COMMAND.length)];
  return /(^|\/)etcd[^/]*$/.test(image) && (command[0] ?? '-').startsWith('-')
    ? ['etcd', ...command]
    : undefined;
}
