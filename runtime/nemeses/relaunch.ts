import { realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { memberNamed, type Cluster } from '../../deployment/deployment.ts';
import { relaunched } from '../../deployment/relaunch.ts';
import type { Nemesis } from '../../faults/nemesis.ts';
import type { LaunchChange, Relaunch } from '../../faults/primitives.ts';
import { EnvironmentError } from '../../model/errors.ts';
import { writeChangedFiles } from '../data/changed-files.ts';
import { findProgram, requireProgram } from '../host/programs.ts';
import type { Workspace } from '../host/workspace.ts';
import type { Testbed } from '../runtime.ts';

/** For one run of a cluster, during which the changes to a member add up. */
export function relaunchNemesis(testbed: Testbed, cluster: Cluster, workspace: Workspace): Nemesis<Relaunch> {
  const changes = new Map<string, LaunchChange>();
  return {
    kinds: ['#relaunch'],
    async start(latest) {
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
  const path = program.includes('/') ? findProgram(resolve(program)) : requireProgram(program, purpose);
  if (path === undefined) throw new EnvironmentError(`${resolve(program)} is no executable file${purpose}`);
  return realpathSync(path);
}
