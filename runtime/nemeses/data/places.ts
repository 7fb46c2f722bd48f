/** Which of a member's files are its data, and not the configuration or keys that it was given. */
import { existsSync, readdirSync, statSync } from 'node:fs';
import { posix } from 'node:path';
import type { Cluster } from '../../../deployment/deployment.ts';
import { launchOf } from '../../../deployment/launch.ts';
import { isKernelPath, isWithin, outermostOf } from '../../../deployment/paths.ts';
import type { Member, Mount } from '../../../deployment/service.ts';
import type { Launch } from '../../../targets/target.ts';

/** Absolute paths, as the member sees them. */
export interface DataPlaces {
  readonly folders: readonly string[];
  /** Files and folders that stay as they are, even inside those. */
  readonly spared: readonly string[];
}

/** What the runtime knows of a member beyond its service. */
export interface Surroundings {
  readonly workingFolder: string;
  /** The volumes that its image asks for. */
  readonly imageVolumes: readonly string[];
}

/** The folders that the member's settings name. If they name none, the mounts that only the member can have filled. */
export function dataPlacesOf(member: Member, cluster: Cluster, surroundings: Surroundings): DataPlaces {
  const { service } = member;
  const launch = member.launch ?? launchOf(service);
  const absolute = (path: string): string => posix.resolve(surroundings.workingFolder, path);
  const named = (cluster.target.dataFolders?.(launch) ?? []).map(absolute);
  const isData = (mount: Mount): boolean =>
    !mount.isReadOnly && (named.includes(absolute(mount.target)) || isFilledByMember(mount, member, cluster));
  const own = service.mounts.filter(isData).map(({ target }) => absolute(target));
  const given = service.mounts.filter((mount) => !isData(mount)).map(({ target }) => absolute(target));
  const unmounted = surroundings.imageVolumes.filter((path) => !given.includes(path));
  const folders = outermostOf(named.length > 0 ? named : [...own, ...unmounted]);
  const spared = [...given, ...keyFilesOf(member).map(absolute), ...filesNamedBy(launch, absolute)];
  return { folders, spared: spared.filter((path) => folders.some((folder) => isWithin(folder, path))) };
}

function isFilledByMember({ type, source }: Mount, member: Member, { deployment }: Cluster): boolean {
  if (type === 'config') return false;
  if (source === undefined) return true;
  const isShared = deployment.instances.some(
    ({ name, service }) => name !== member.name && service.mounts.some((other) => other.source === source),
  );
  return !isShared && (type !== 'bind' || startsEmpty(source));
}

function startsEmpty(source: string): boolean {
  if (isKernelPath(source)) return false;
  return !existsSync(source) || (statSync(source).isDirectory() && readdirSync(source).length === 0);
}

function keyFilesOf({ peerKeys, client }: Member): string[] {
  const { tls, loginFiles = {} } = 'problem' in client ? {} : client;
  const pairs = [peerKeys, peerKeys?.dialer, tls].flatMap((pair) => [pair?.cert ?? [], pair?.key ?? []]);
  return [...pairs.flat(), ...Object.values(loginFiles)];
}

/** The user's files that a word or a variable names. */
function filesNamedBy(launch: Launch, absolute: (path: string) => string): string[] {
  return [...launch.words, ...Object.values(launch.environment)]
    .map((word) => absolute(word.replace(/^-[^=]*=/, '')))
    .filter((path) => launch.filesAt(path).has(path));
}
