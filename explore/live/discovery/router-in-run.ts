/** A router of a running `up`. */
import { readdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { connectToEngine } from '../../../runtime/docker/engine/engine.ts';
import { INSTANCE_LABEL, RunEngine } from '../../../runtime/docker/engine/run-engine.ts';
import { readProcessFile, withDescendants, allProcesses } from '../../../runtime/host/process-table.ts';
import { isAlive, isOnThisMachine, listOwners, type Owner } from '../../../runtime/host/workspace.ts';
import { EnvironmentError, InputError } from '../../../model/errors.ts';
import { unknownName } from '../../../model/parsing/names.ts';
import { controlSocketOf } from './router-process.ts';

export interface RouterInRun {
  readonly pid: number;
  readonly socket: string;
  readonly trace: string;
}

/** Each service's processes, by its name. */
type Services = Map<string, () => number[]>;

/** `out` picks among the live runs, if there are several. */
export async function findRouterInRun(name: string, out?: string): Promise<RouterInRun> {
  const run = chooseRun(out);
  const services = run.runtime === 'docker' ? await servicesOnDocker(run) : servicesOnLocal(run);
  const processesOf = services.get(name);
  if (!processesOf) throw new InputError(`--router: ${unknownName('service', name, [...services.keys()])}`);
  for (const pid of processesOf()) {
    const socket = controlSocketOf(pid);
    if (socket !== undefined) return { pid, socket, trace: join(run.out, 'trace.jsonl') };
  }
  const hint = run.runtime === 'docker' ? " Under Docker this takes root on the engine's own machine." : '';
  throw new EnvironmentError(`found no running BIRD in the service ${name}.${hint}`);
}

function chooseRun(out: string | undefined): Owner {
  const runs = listOwners().filter(
    (run) => isOnThisMachine(run) && isAlive(run) && (out === undefined || run.out === resolve(out)),
  );
  const [run, ...others] = runs;
  if (!run) {
    throw new InputError(
      `no cluster is running${out === undefined ? '' : ` into ${out}`}; start one with conan-proxy up`,
    );
  }
  if (others.length > 0) {
    throw new InputError(
      `several clusters are running; pick one with --out:\n  ${runs.map((each) => each.out).join('\n  ')}`,
    );
  }
  return run;
}

function servicesOnLocal({ folder, pid: owner }: Owner): Services {
  const roots = join(folder, 'data', 'roots');
  const inodeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.ino;
  const names = inodeOf(roots) === undefined ? [] : readdirSync(roots);
  const processesOf = (name: string): number[] =>
    withDescendants([owner]).filter(
      (pid) => controlSocketOf(pid) && inodeOf(`/proc/${pid}/root/`) === inodeOf(join(roots, name)),
    );
  return new Map(names.map((name) => [name, () => processesOf(name)]));
}

/** By control group, because the process ids that an engine reports may be of another namespace than ours. */
async function servicesOnDocker(run: Owner): Promise<Services> {
  const containers = await new RunEngine(await connectToEngine(), run).running(INSTANCE_LABEL);
  return new Map(
    containers.map(({ Id, Labels }) => [
      Labels[INSTANCE_LABEL] ?? '',
      () => allProcesses().filter((pid) => readProcessFile(pid, 'cgroup').includes(Id)),
    ]),
  );
}
