/** Which folders of the members lie on the file layer. */
import { statSync } from 'node:fs';
import { posix } from 'node:path';
import { launchOf } from '../../deployment/launch.ts';
import { isKernelPath, isWithin } from '../../deployment/paths.ts';
import type { Instance, Member, Mount } from '../../deployment/service.ts';
import { InputError } from '../../model/errors.ts';
import type { Target } from '../../targets/target.ts';

export interface Place {
  readonly node: string;
  /** Where the member sees it. */
  readonly target: string;
  /** The volume or bind mount that it lies in, and its path in there. Absent for a folder of the container itself. */
  readonly within?: { readonly type: string; readonly source: string; readonly path: string };
}

export function membersAmong(instances: readonly Instance[]): Member[] {
  return instances.filter((instance): instance is Member => 'peers' in instance);
}

/**
 * The member's writable mounts and the folders that its settings name. A mount that other members write to as well is
 * left out, since one member's power cut must not take their data.
 */
export function placesOf(
  member: Member,
  members: readonly Member[],
  target: Target,
  workingFolder: string,
): Place[] {
  const { name, service } = member;
  const absolute = (path: string): string => posix.resolve(workingFolder, path);
  const others = members.filter((other) => other.name !== name).flatMap((other) => other.service.mounts);
  const isOwn = (mount: Mount): boolean =>
    !others.some((other) => !other.isReadOnly && overlap(mount, other));
  const mounts = service.mounts.map((mount) => ({ ...mount, target: absolute(mount.target) }));
  const named = target.dataFolders?.(member.launch ?? launchOf(service)) ?? [];
  const paths = [...mounts.filter(isOwn).map((mount) => mount.target), ...named.map(absolute)];

  const places = [...new Set(paths)].flatMap((path): Place[] => {
    const around = mounts.filter((mount) => isWithin(mount.target, path));
    const [mount] = around.sort((a, b) => b.target.length - a.target.length);
    if (mount && !isWritableFolder(mount)) return [];
    if (mount?.source === undefined) return [{ node: name, target: path }];
    const within = { type: mount.type, source: mount.source, path: posix.relative(mount.target, path) };
    return [{ node: name, target: path, within }];
  });
  if (places.length === 0) {
    throw new InputError(
      `a storage fault needs to know where ${name} keeps its data. To mend this: give it a volume of its own there`,
    );
  }
  const isCovered = (place: Place, index: number): boolean =>
    places.some((other, at) => contains(other, place) && (at < index || !contains(place, other)));
  return places.filter((place, index) => !isCovered(place, index));
}

function isWritableFolder({ type, source, isReadOnly }: Mount): boolean {
  if (isReadOnly || (type !== 'bind' && type !== 'volume')) return false;
  if (type === 'volume' || source === undefined) return true;
  return !isKernelPath(source) && (statSync(source, { throwIfNoEntry: false })?.isDirectory() ?? true);
}

function overlap({ source: a }: Mount, { source: b }: Mount): boolean {
  return a !== undefined && b !== undefined && (isWithin(a, b) || isWithin(b, a));
}

function contains(outer: Place, inner: Place): boolean {
  const locate = ({ target, within }: Place): string =>
    within ? posix.join('/', within.type, within.source, within.path) : posix.join('/root', target);
  return isWithin(locate(outer), locate(inner));
}
