/** Looks into services from their networks. The sandbox's process namespace holds theirs, so it shows their processes. */
import { delimiter } from 'node:path';
import type { Deployment } from '../../deployment/deployment.ts';
import { getOrInsert } from '../../model/maps.ts';
import { requireProgram, searchPath } from '../host/programs.ts';
import type { Observer } from '../runtime.ts';
import { LAST_LINES, type Inspector, type InspectorOptions } from '../survey/inspector.ts';
import { planNetworks } from './addresses.ts';
import { Sandbox } from './sandbox.ts';
import { LocalServices } from './services.ts';
import { checkMachine, checkSupported } from './support.ts';

export async function openInspector(deployment: Deployment, options: InspectorOptions): Promise<Inspector> {
  const { workspace, presumed: target, signal } = options;
  const { instances } = deployment;
  checkSupported({ deployment, target, members: [], others: instances });
  const networks = planNetworks(instances);
  checkMachine();
  const names = instances.map(({ name }) => name);
  const sandbox = await Sandbox.create(workspace);
  await sandbox.buildNetworks(names, networks, []);
  const onDisk = workspace.path('data');
  const fresh = { inside: onDisk, outside: onDisk };
  const services = new LocalServices({ instances, networks, target, onDisk, fresh }, sandbox);
  workspace.onRelease(() => services.kill());

  const lastLines = new Map<string, string[]>();
  const failed = new Set<string>();
  const broken = new AbortController();
  const observer: Observer = {
    onOutput(instance, line) {
      const lines = getOrInsert(lastLines, instance, () => []);
      if (lines.push(line) > LAST_LINES) lines.shift();
    },
    onExit: (instance, exitCode) => void (exitCode !== 0 && failed.add(instance)),
    onError: (error) => broken.abort(error),
  };
  const node = [requireProgram('env'), `PATH=${searchPath().join(delimiter)}`, process.execPath];
  return {
    start: () => services.start(observer, signal),
    running() {
      broken.signal.throwIfAborted();
      return Promise.resolve(names.filter((name) => !services.container(name).hasEnded));
    },
    runBeside: (instance, nodeArguments) => sandbox.run([...node, ...nodeArguments], instance),
    lastOutputOfFailed: () =>
      Promise.resolve(new Map([...failed].map((name) => [name, lastLines.get(name) ?? []]))),
  };
}
