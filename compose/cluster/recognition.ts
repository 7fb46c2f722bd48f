import type { Launch, MemberSettings, Target } from '../../targets/target.ts';
import { isIdle } from './launch.ts';

export interface Recognised extends MemberSettings {
  /** What the settings were read from, unless that was the network. */
  readonly launch?: Launch;
}

/** A system, and the instances that are its members, by name. */
export interface Recognition {
  readonly target: Target;
  readonly members: ReadonlyMap<string, Recognised>;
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

/** The lines to add to a file that does not show its cluster. */
export function howToName(system: string, members: readonly string[] = ['SERVICE', '...']): string {
  return `\n  x-conan:\n    system: ${system}\n    members: [${members.join(', ')}]`;
}
