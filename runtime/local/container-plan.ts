/** How a service is started. */
import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import type { Instance } from '../../deployment/service.ts';
import { InputError } from '../../model/errors.ts';
import type { Target } from '../../targets/target.ts';
import type { NewLaunch } from '../runtime.ts';
import { commandOf, isWrapper, programOf } from './host-program.ts';

export interface ContainerPlan {
  readonly instance: Instance;
  /** It knows what its usual image would make of a command. */
  readonly target: Target;
  /** Whose network it is in. */
  readonly anchor: string;
  readonly inRoot: readonly string[];
  readonly command: readonly string[];
}

/** Starts a service in another way on the same root, by adding to the arguments of bubblewrap. */
export function relaunchedPlan(plan: ContainerPlan, launch: NewLaunch): ContainerPlan {
  const { name, service } = plan.instance;
  const { entrypoint, command, environment, files, program } = launch;
  const instance: Instance = { ...plan.instance, service: { ...service, entrypoint, command } };
  const [first, ...args] = commandOf(instance, plan);
  const serving = programOf(instance, plan);
  if (program !== undefined && isWrapper(serving)) {
    throw new InputError(
      `cannot restart ${name} with ${program}: it is not clear which program its ${serving} starts. To mend this: give a "command" in its place`,
    );
  }

  const mounts = new Map(files);
  const runs = serving === first ? (program ?? first) : first;
  // A script finds the new program where the old one was.
  if (program !== undefined && serving !== first) mounts.set(behindLinks(serving), program);
  if (runs === program || isUnseen(runs, plan)) mounts.set(runs, runs);
  const options = [
    ...[...mounts].flatMap(([inside, outside]) => ['--ro-bind', outside, inside]),
    ...Object.entries(environment).flatMap(([key, value]) =>
      value === undefined ? ['--unsetenv', key] : ['--setenv', key, value],
    ),
  ];
  return { ...plan, inRoot: plan.inRoot.toSpliced(-1, 0, ...options), command: [runs, ...args] };
}

/** Links among its folders stay, since the root has each folder under the name that PATH gives it. */
function behindLinks(path: string): string {
  return lstatSync(path).isSymbolicLink() ? behindLinks(resolve(dirname(path), readlinkSync(path))) : path;
}

/** Whether it is a program of this machine in a folder that the root does not have. */
function isUnseen(program: string, { inRoot }: ContainerPlan): boolean {
  const isMounted = inRoot.some((path) => path !== '/' && `${program}/`.startsWith(`${path}/`));
  return isAbsolute(program) && existsSync(program) && !isMounted;
}
