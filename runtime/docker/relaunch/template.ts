/** The settings of a container that takes another's place. */
import { posix } from 'node:path';
import type Docker from 'dockerode';
import { wordsOf } from '../../../deployment/launch.ts';
import { EnvironmentError, InputError } from '../../../model/errors.ts';
import type { Target } from '../../../targets/target.ts';
import { isWrapper } from '../../local/host-program.ts';
import type { NewLaunch } from '../../runtime.ts';
import { templateOf } from '../clones.ts';
import { BAD_REQUEST, ignoreStatus, NOT_FOUND } from '../engine/engine.ts';

/** A program of this machine is mounted here, under the name of the one that it replaces, and comes first on PATH. */
const PROGRAM_FOLDER = '/conan-proxy/bin';

/** What the engine gives a container whose image sets none. */
const USUAL_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Where a container has its image's value for one of these, a new image brings its own. */
const FROM_IMAGE = ['User', 'Healthcheck', 'StopSignal'] as const;

type Template = Docker.ContainerCreateOptions;
type Variables = Record<string, string | undefined>;

export function withVolumesAt(paths: readonly string[], old: Docker.ContainerInspectInfo): Template {
  return successorOf(
    old,
    paths.map((Target) => ({ Type: 'volume', Source: '', Target })),
  );
}

export async function relaunchedTemplate(
  docker: Docker,
  old: Docker.ContainerInspectInfo,
  launch: NewLaunch,
  name: string,
  target: Target,
): Promise<Template> {
  const before = await docker.getImage(old.Image).inspect();
  const after = launch.image === undefined ? before : await presentImage(docker, launch.image, name);
  const [was, is]: Template[] = [before.Config, after.Config];
  const own = (old.Config.Env as string[] | null)?.filter((entry) => !was?.Env?.includes(entry));
  const variables = { ...variablesOf(is?.Env), ...variablesOf(own), ...launch.environment };
  const path = (variables.PATH ?? USUAL_PATH).replace(`${PROGRAM_FOLDER}:`, '');
  variables.PATH = launch.program === undefined ? path : `${PROGRAM_FOLDER}:${path}`;

  // An entrypoint of the service's own also takes the image's command away.
  const entrypoint = [launch.entrypoint ?? is?.Entrypoint ?? []].flat();
  let line = [...entrypoint, ...(launch.command ?? (launch.entrypoint ? undefined : is?.Cmd) ?? [])];
  const files = new Map(launch.files);
  if (launch.program !== undefined) {
    const serving = servingWord(line, target) ?? refuseProgram(name, launch.program, line);
    const mounted = posix.join(PROGRAM_FOLDER, posix.basename(serving));
    files.set(mounted, launch.program);
    if (serving.includes('/')) line = line.map((word) => (word === serving ? mounted : word));
  }
  const template = successorOf(
    old,
    [...files].map(([Target, Source]) => ({ Type: 'bind', Source, Target, ReadOnly: true })),
  );
  const inherited = FROM_IMAGE.filter((key) => JSON.stringify(template[key]) === JSON.stringify(was?.[key]));
  return {
    ...template,
    ...Object.fromEntries(inherited.map((key) => [key, undefined])),
    Image: after.Id,
    Entrypoint: line.slice(0, entrypoint.length),
    Cmd: line.slice(entrypoint.length),
    Env: Object.entries(variables).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${value}`)),
  };
}

/** It inherits the old one's mounts, so an anonymous volume keeps its data, and still goes with the round. */
function successorOf(old: Docker.ContainerInspectInfo, added: Docker.MountSettings[]): Template {
  const HostConfig = { ...old.HostConfig, Binds: [], Mounts: added, VolumesFrom: [old.Id] };
  return { ...templateOf(old), name: undefined, HostConfig };
}

async function presentImage(docker: Docker, image: string, name: string): Promise<Docker.ImageInspectInfo> {
  const found = await docker.getImage(image).inspect().catch(ignoreStatus(NOT_FOUND, BAD_REQUEST));
  if (found) return found;
  throw new EnvironmentError(`cannot restart ${name} with the image ${image}: the engine no longer has it`);
}

function variablesOf(entries: readonly string[] | null | undefined): Variables {
  const pairs = (entries ?? []).map((entry): [string, string | undefined] => {
    const [key = '', value] = entry.split(/=(.*)/s);
    return [key, value];
  });
  return Object.fromEntries(pairs);
}

/** The word that starts the server, if it is one that we can replace or that is looked up on PATH. */
function servingWord(line: readonly string[], { serverProgram }: Target): string | undefined {
  const [first = ''] = line;
  if (!isWrapper(first) && !first.endsWith('.sh')) return first;
  const named = wordsOf(line, {}).findLast((word) => posix.basename(word) === serverProgram);
  if (named === undefined) return first.endsWith('.sh') ? serverProgram : undefined;
  return line.includes(named) || !named.includes('/') ? named : undefined;
}

function refuseProgram(name: string, program: string, [wrapper]: readonly string[]): never {
  throw new InputError(
    `cannot restart ${name} with ${program}: it is not clear which program its ${wrapper} starts. To mend this: give an "image" or a "command" in its place`,
  );
}
