/** Which of this machine's programs stands in for a member's image, and whether it is the version that the file names. */
import { spawnSync } from 'node:child_process';
import { basename, delimiter } from 'node:path';
import { EnvironmentError } from '../../model/errors.ts';
import type { Cluster, Member } from '../../compose/cluster/detect.ts';
import { launchOf } from '../../compose/cluster/launch.ts';
import { findProgram, searchPath } from '../host/programs.ts';
import { commandOf } from './support.ts';

/** These only start another program. */
const WRAPPERS = /^(\w*sh|busybox|env|nice|nohup|setsid|stdbuf|taskset|timeout|tini|dumb-init|gosu|su-exec)$/;

/** The servers of the built-in systems that answer `--version`. Any other program might start to serve. */
const SERVERS = ['etcd', 'consul', 'rqlited', 'bird', 'gaussdb'];

const VERSION = /\d+(\.\d+)+/;
const VERSION_TIMEOUT_MS = 20_000;

/** The path of the program that serves, behind any shell, script or other wrapper. */
export function programOf(member: Member, cluster: Cluster): string {
  const command = commandOf(member, cluster);
  const launchWith = (entrypoint: readonly string[]): ReturnType<typeof launchOf> =>
    launchOf({ ...member.service, entrypoint, command: [] }, cluster.project.model);
  const launch = launchWith(command);
  const words = launch.words.flatMap((word) => {
    const [script = ''] = launch.filesAt(word).values();
    const isScript = script.startsWith('#!') || (script !== '' && word.endsWith('.sh'));
    return isScript ? launchWith(['sh', '-c', script]).words : word;
  });
  const isWrapped = WRAPPERS.test(basename(command[0])) || words[0] !== command[0];
  if (!isWrapped) return command[0];

  const folders = launch.environment.PATH?.split(delimiter) ?? searchPath();
  const pathOf = (word: string): string[] => [findProgram(word, folders) ?? []].flat();
  const servers = words.filter((word) => SERVERS.includes(basename(word))).flatMap(pathOf);
  // What comes before a script's last command only prepares for it.
  const lastCommand = words.slice(words.findLastIndex((word) => ['exec', ';', '&&'].includes(word)) + 1);
  const others = lastCommand.filter((word) => !WRAPPERS.test(basename(word))).flatMap(pathOf);
  return servers.at(-1) ?? others[0] ?? command[0];
}

function versionOf(program: string): string | undefined {
  if (!SERVERS.includes(basename(program))) return undefined;
  const { output, error } = spawnSync(program, ['--version'], {
    encoding: 'utf8',
    timeout: VERSION_TIMEOUT_MS,
  });
  return error ? undefined : VERSION.exec(output.join(''))?.[0];
}

/** Refuses a member whose image is not known to hold the version that this machine has. */
export function checkSameVersions(cluster: Cluster): void {
  for (const member of cluster.members) {
    const { image } = member.service;
    if (image === undefined) continue;
    const program = programOf(member, cluster);
    const version = versionOf(program);
    // A tag such as 3.5 stands for any 3.5.x, and one such as 3.5.9-r2 for something that we cannot compare.
    const named = /^[^@]*:v?(\d+(\.\d+)*)$/.exec(image)?.[1];
    if (version && named && `${version}.`.startsWith(`${named}.`)) continue;
    const difference =
      version && named ? `is ${version}` : `${version ? `(${version}) ` : ''}may be another version`;
    throw new EnvironmentError(
      `there is no Docker engine to run ${image}, and this machine's ${program} ${difference}. To mend this: start Docker, or use --runtime local to test that program`,
    );
  }
}
