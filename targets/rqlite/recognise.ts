import { z } from 'zod';
import { attempt } from '../../model/errors.ts';
import { parseDuration } from '../../model/parsing/duration.ts';
import type { KeyFiles } from '../../model/keys.ts';
import { argumentsOf, flagValue, isFlagValue } from '../common/flags.ts';
import { raftTimeouts } from '../common/hashicorp-raft.ts';
import { OUT_OF_REACH, reachable } from '../common/loopback.ts';
import type { ClientAccess, Launch, Membership, MemberSettings } from '../target.ts';
import { completedArguments } from './image.ts';

const RAFT_PORT = 4002;
const HTTP_PORT = 4001;
const DEFAULT_TIMEOUT_MS = 1000;

export const DEFAULTS: MemberSettings = {
  peers: [{ port: RAFT_PORT }],
  client: { port: HTTP_PORT },
  timeouts: raftTimeouts(DEFAULT_TIMEOUT_MS),
};

const RIGHTS_NEEDED = ['execute', 'query', 'status'];

const usersSchema = z.array(
  z.object({
    username: z.string(),
    password: z.string().default(''),
    perms: z.array(z.string()).default([]),
  }),
);

/** Nothing, if the service does not run rqlited. */
export function flagsOf(launch: Launch): readonly string[] | undefined {
  return (
    argumentsOf('rqlited', launch.words) ??
    completedArguments(launch, argumentsOf('docker-entrypoint.sh', launch.words) ?? launch.words)
  );
}

export function recognise(launch: Launch): MemberSettings | undefined {
  const flags = flagsOf(launch);
  if (!flags) return undefined;
  const timeoutOf = (name: string): number =>
    parseDuration(flagValue(flags, name) ?? '') || DEFAULT_TIMEOUT_MS;
  return {
    peers: [splitAddress(flagValue(flags, 'raft-adv-addr') || flagValue(flags, 'raft-addr'), RAFT_PORT)],
    membership: membershipOf(flags),
    peerKeys: keyFilesOf(flags, 'node'),
    client: clientOf(flags, launch),
    timeouts: raftTimeouts(timeoutOf('raft-timeout'), timeoutOf('raft-election-timeout')),
  };
}

function membershipOf(flags: readonly string[]): Membership {
  const discovery = ['disco-mode', 'disco-key', 'disco-config'].map((name) => flagValue(flags, name));
  if (discovery[0]) return { discovery: discovery.join(' ') };
  const joined = flagValue(flags, 'join');
  if (joined) return { seeds: joined.split(',') };
  // A shell may still expand a word such as `$JOIN` into flags.
  return flags.some((word, index) => word.startsWith('$') && !isFlagValue(flags, index)) ? {} : { seeds: [] };
}

/** Lenient, because an address may still hold shell syntax. Unless told otherwise, rqlite listens on localhost. */
function splitAddress(address = 'localhost', defaultPort: number): { host?: string; port: number } {
  const [, host = address, port] = /^(.*):([^:]*)$/.exec(address) ?? [];
  return { host: host || undefined, port: Number(port) || defaultPort };
}

function keyFilesOf(flags: readonly string[], listener: string): KeyFiles | undefined {
  const [cert, key] = [flagValue(flags, `${listener}-cert`), flagValue(flags, `${listener}-key`)];
  return cert && key ? { cert, key } : undefined;
}

function clientOf(flags: readonly string[], launch: Launch): MemberSettings['client'] {
  const { host = '', port } = splitAddress(flagValue(flags, 'http-addr'), HTTP_PORT);
  if (reachable([{ host }]).length === 0) return { problem: OUT_OF_REACH };
  const access = { port, tls: keyFilesOf(flags, 'http') };
  const usersFile = flagValue(flags, 'auth');
  if (!usersFile) return access;
  const login = loginOf([...launch.filesAt(usersFile).values()].join(''));
  const problem = `no user with the rights ${RIGHTS_NEEDED.join(', ')} was found in a mounted ${usersFile}`;
  return login ? { ...access, login } : { problem };
}

/** What the user `*` may do, everyone may. */
function loginOf(text: string): ClientAccess['login'] {
  const users = attempt(() => usersSchema.parse(JSON.parse(text)));
  if (!users) return undefined;
  const common = users.find(({ username }) => username === '*')?.perms ?? [];
  const user = users.find(({ perms }) =>
    RIGHTS_NEEDED.every((right) => [...perms, ...common].some((held) => held === right || held === 'all')),
  );
  return user && { username: user.username, password: user.password };
}
