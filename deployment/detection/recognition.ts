import { isDeepStrictEqual } from 'node:util';
import type { Codec } from '../../codecs/codec.ts';
import type { Launch, Target } from '../../targets/target.ts';
import { isIdle, launchOf } from '../launch.ts';
import type { Instance, Recognised } from '../service.ts';

/** A system, and the instances that are its members, by name. */
export interface Recognition {
  readonly target: Target;
  readonly members: ReadonlyMap<string, Recognised>;
}

/** Where members are looked for, and the systems and protocols that they may have. */
export interface Candidates {
  readonly instances: readonly Instance[];
  readonly targets: readonly Target[];
  readonly codecs: readonly Codec[];
  /** For members that no target recognises. */
  readonly fallback: Target;
  /** The likeliest system, by the file alone. */
  readonly presumed: Target;
  /** The instances and ports that `x-conan` names. */
  readonly named?: readonly string[];
  readonly peerPort?: number;
  readonly clientPort?: number;
}

/** The systems that the instances' programs belong to. Clusters come first, since an application may have a lone server of another system. */
export function recognise(
  candidates: readonly Target[],
  launchesByInstance: ReadonlyMap<string, readonly Launch[]>,
): Recognition[] {
  const all = candidates.map((target) => {
    const members = new Map<string, Recognised>();
    for (const [name, launches] of launchesByInstance) {
      for (const launch of launches) {
        const settings = isIdle(launch) ? undefined : target.recognise(launch);
        if (settings && !members.has(name)) members.set(name, { ...settings, launch });
      }
    }
    return { target, members };
  });
  return [...all.filter(isCluster), ...all.filter(({ members }) => members.size === 1)];
}

export function isCluster({ members }: Recognition): boolean {
  return members.size >= 2;
}

/** Whether it may be the cluster that `x-conan` names. Any may, if that names none. */
export function hasNamed({ members }: Recognition, { named }: Pick<Candidates, 'named'>): boolean {
  return named?.some((name) => members.has(name)) ?? true;
}

/** Only for comparing with another's. */
export function imageOf({ service }: Instance): unknown {
  return service.image ?? service.build;
}

/** The instances that run a member's image, and may be members too: no flag in the file says what they do. */
export function possibleMembersOf({ members }: Recognition, { instances }: Candidates): string[] {
  const images = instances.filter(({ name }) => members.has(name)).map(imageOf);
  return instances
    .filter((instance) => images.some((image) => isDeepStrictEqual(image, imageOf(instance))))
    .filter(({ name, service }) => {
      const launch = launchOf(service);
      const showsItsJob = isIdle(launch) || launch.words.some((word) => word.startsWith('-'));
      return !members.has(name) && !service.networkMode && !showsItsJob;
    })
    .map(({ name }) => name);
}

/** The lines to add to a file that does not show its cluster. */
export function howToName(system: string, members: readonly string[] = ['SERVICE', '...']): string {
  return `\n  x-conan:\n    system: ${system}\n    members: [${members.join(', ')}]`;
}
