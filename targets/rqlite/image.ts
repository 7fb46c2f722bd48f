/** What the official image's entrypoint makes of a service's command. */
import { quote } from 'shlex';
import type { ImageLaunch } from '../target.ts';

/** Only the running service knows its name, so a shell fills it in. */
const HOSTNAME = '$HOSTNAME';

/** The image's own command, in later and in earlier versions. */
const DEFAULT_COMMANDS = ['run', 'rqlite'];

export function ownFlags(command: readonly string[]): readonly string[] {
  return DEFAULT_COMMANDS.includes(command.join(' ')) ? [] : command;
}

/** A command of flags, or none, is completed with defaults. */
export function completedArguments(
  { image = '', environment }: ImageLaunch,
  command: readonly string[],
): string[] | undefined {
  const flags = ownFlags(command);
  if (!/(^|\/)rqlite[^/]*$/.test(image) || !(flags[0] ?? '-').startsWith('-')) return undefined;
  // Of a flag that is given twice the last counts, so the service's own override these.
  return [
    `-node-id=${environment.NODE_ID || HOSTNAME}`,
    `-http-addr=${environment.HTTP_ADDR || '0.0.0.0:4001'}`,
    `-http-adv-addr=${environment.HTTP_ADV_ADDR || `${HOSTNAME}:4001`}`,
    `-raft-addr=${environment.RAFT_ADDR || '0.0.0.0:4002'}`,
    `-raft-adv-addr=${environment.RAFT_ADV_ADDR || `${HOSTNAME}:4002`}`,
    ...(environment.ENABLE_FK ? ['-fk'] : []),
    ...flags,
    environment.DATA_DIR || '/rqlite/file/data',
  ];
}

export function imageCommand(service: ImageLaunch, command: readonly string[]): string[] | undefined {
  const words = completedArguments(service, command)?.map((word) =>
    word.split(HOSTNAME).map(quote).join(`"${HOSTNAME}"`),
  );
  return words && ['sh', '-c', `exec rqlited ${words.join(' ')}`];
}
