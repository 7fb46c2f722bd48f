/** Which of this machine's programs runs in place of a service's image, and whether it is the version that the file names. */
import { spawnSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { basename, delimiter, join, posix } from 'node:path';
import type { Cluster } from '../../deployment/deployment.ts';
import { launchOf } from '../../deployment/launch.ts';
import { isWithin } from '../../deployment/paths.ts';
import { commandLineOf, type Instance } from '../../deployment/service.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { TARGETS } from '../../targets/index.ts';
import type { Launch } from '../../targets/target.ts';
import { findProgram, requireProgram, searchPath } from '../host/programs.ts';

/** These only start another program. */
const WRAPPERS = /^(\w*sh|busybox|env|nice|nohup|setsid|stdbuf|taskset|timeout|tini|dumb-init|gosu|su-exec)$/;

/** The servers of the built-in systems that answer `--version`. Any other program might start to serve. */
const SERVERS = TARGETS.flatMap(({ serverProgram }) => serverProgram ?? []);

const VERSION = /\d+(\.\d+)+/;
const VERSION_TIMEOUT_MS = 20_000;

export function isWrapper(program: string): boolean {
  return WRAPPERS.test(basename(program));
}

/** The command line of a service, with its program taken from this machine in place of the image's. */
export function commandOf({ service }: Instance, { target }: Pick<Cluster, 'target'>): [string, ...string[]] {
  const written = commandLineOf(service);
  const [program = '-', ...args] =
    (service.entrypoint ? undefined : target.imageCommand?.(service, written)) ?? written;
  if (program.startsWith('-')) {
    throw service.error(
      `${service.name} leaves its program to the image, and the local runtime has no images; give it a command, or use --runtime docker`,
    );
  }
  const path = posix.resolve(service.workingFolder ?? '/', program);
  if (program.includes('/') && service.mounts.some((mount) => `${path}/`.startsWith(`${mount.target}/`))) {
    return [program, ...args];
  }
  const purpose = `, and the service ${service.name} runs it`;
  return [
    findProgram(program) ?? requireProgram(posix.basename(program), purpose, target.debianPackages),
    ...args,
  ];
}

/** The path of the program that serves, behind any shell, script or other wrapper. */
export function programOf(member: Instance, cluster: Pick<Cluster, 'target'>): string {
  const command = commandOf(member, cluster);
  const launchWith = (entrypoint: readonly string[]): Launch =>
    launchOf({ ...member.service, entrypoint, command: [] });
  const launch = launchWith(command);
  const words = launch.words.flatMap((word) => {
    const [script = ''] = launch.filesAt(word).values();
    const isScript = script.startsWith('#!') || (script !== '' && word.endsWith('.sh'));
    return isScript ? launchWith(['sh', '-c', script]).words : word;
  });
  const isWrapped = isWrapper(command[0]) || words[0] !== command[0];
  if (!isWrapped) return command[0];

  const folders = launch.environment.PATH?.split(delimiter) ?? searchPath();
  const pathOf = (word: string): string[] => [findProgram(word, folders) ?? []].flat();
  const servers = words.filter((word) => SERVERS.includes(basename(word))).flatMap(pathOf);
  // What comes before a script's last command only prepares for it.
  const lastCommand = words.slice(words.findLastIndex((word) => ['exec', ';', '&&'].includes(word)) + 1);
  const others = lastCommand.filter((word) => !isWrapper(word)).flatMap(pathOf);
  return servers.at(-1) ?? others[0] ?? command[0];
}

/** A program that is mounted goes by its path outside, where it can be read. */
export function hostPathOfProgram(instance: Instance, cluster: Cluster): string {
  const member = cluster.members.find(({ name }) => name === instance.name);
  const program = member ? programOf(member, cluster) : commandOf(instance, cluster)[0];
  const { mounts, workingFolder = '/' } = instance.service;
  const inside = posix.resolve(workingFolder, program);
  const mount = mounts.findLast(({ type, target }) => type === 'bind' && isWithin(target, inside));
  return mount?.source === undefined ? program : join(mount.source, posix.relative(mount.target, inside));
}

/** Nothing for a program that may be run but not read. */
export function digestOf(path: string): Promise<string | undefined> {
  return readFile(path).then(
    (bytes) => `sha256:${hash('sha256', bytes)}`,
    () => undefined,
  );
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
