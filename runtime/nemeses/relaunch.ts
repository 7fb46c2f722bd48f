import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { memberNamed, type Cluster } from '../../deployment/deployment.ts';
import { relaunched } from '../../deployment/relaunch.ts';
import { isKind } from '../../faults/descriptor.ts';
import { gracefulRestart, restart } from '../../faults/kinds/process.ts';
import type { Nemesis } from '../../faults/nemesis.ts';
import type { LaunchChange, Relaunch } from '../../faults/primitives.ts';
import { EnvironmentError, InputError } from '../../model/errors.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import { faultsIn, type Sequence } from '../../model/sequence/sequence.ts';
import { writeChangedFiles } from '../data/changed-files.ts';
import { findProgram } from '../host/programs.ts';
import type { Workspace } from '../host/workspace.ts';
import type { Runtime, Testbed } from '../runtime.ts';

/** Refuses an image or a program that is not there, before anything starts. */
export async function checkLaunches(sequence: Sequence, runtime: Runtime): Promise<void> {
  for (const fault of faultsIn(sequence)) {
    if (!isKind(fault, restart) && !isKind(fault, gracefulRestart)) continue;
    const { node, image, program } = fault;
    if (program !== undefined) pathOf(program, node);
    if (image === undefined) continue;
    const refusal = `cannot restart ${node} with the image ${image}`;
    if (runtime.name === 'local') {
      throw new InputError(
        `${refusal}: the local runtime has no images. To mend this: name a "program" of this machine in its place, or use --runtime docker`,
      );
    }
    if ((await runtime.idOfProgram(image)) === undefined) {
      throw new InputError(
        `${refusal}: the engine lacks it, and a step never pulls one. To mend this: docker pull it`,
      );
    }
  }
}

/** For one run of a cluster, during which the changes to a member add up. `onStep` hears of those that a step spelt out. */
export function relaunchNemesis(
  testbed: Testbed,
  cluster: Cluster,
  workspace: Workspace,
  onStep: (node: string) => void,
): Nemesis<Relaunch> {
  const changes = new Map<string, LaunchChange>();
  const relaunch = async (latest: Relaunch): Promise<FaultEffect> => {
    const { node } = latest;
    const change = combined(changes.get(node) ?? {}, latest);
    const original = memberNamed(cluster, node);
    const member = relaunched(original, change, cluster);
    const { entrypoint, command, environment } = member.service;
    const unset = Object.keys(original.service.environment).map((name) => [name, undefined] as const);
    await testbed.container(node).relaunch({
      image: change.image,
      entrypoint,
      command,
      environment: { ...Object.fromEntries(unset), ...environment },
      files: writeChangedFiles(member, workspace, 'relaunched'),
      program: change.program === undefined ? undefined : pathOf(change.program, node),
    });
    changes.set(node, change);
    return { touched: 1, unit: 'process' };
  };
  return {
    kinds: ['#relaunch'],
    async start(latest) {
      if (latest.joining) return relaunch(latest);
      try {
        const effect = await relaunch(latest);
        onStep(latest.node);
        return effect;
      } catch (error) {
        // The member comes back as it was, so that a slip in one injection does not end an `up`.
        if (error instanceof InputError || error instanceof EnvironmentError) {
          return { touched: 0, detail: error.message };
        }
        throw error;
      }
    },
  };
}

/** A new image or command brings its own program. */
function combined(earlier: LaunchChange, { image, command, program, joining }: LaunchChange): LaunchChange {
  return {
    image: image ?? earlier.image,
    command: command ?? earlier.command,
    program: program ?? ((image ?? command) ? undefined : earlier.program),
    joining: joining ?? earlier.joining,
  };
}

/** Without links, whose targets the service would not see. */
function pathOf(program: string, node: string): string {
  const purpose = `, and a step restarts ${node} with it`;
  const isPath = program.includes('/');
  const path = findProgram(isPath ? resolve(program) : program);
  if (path === undefined) {
    const problem = isPath ? `${resolve(program)} is no executable file` : `${program} is not on PATH`;
    throw new InputError(problem + purpose);
  }
  return realpathSync(path);
}
