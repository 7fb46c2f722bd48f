/** Looks into containers from others that join their namespaces, so that their images need no tool. */
import { text } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import type { Deployment } from '../../deployment/deployment.ts';
import { LAST_LINES, type Inspector, type InspectorOptions } from '../survey/inspector.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { demultiplex } from './engine/exec.ts';
import { INSTANCE_LABEL, type RunEngine } from './engine/run-engine.ts';
import { startAnchors } from './setup/anchors.ts';
import { createData } from './setup/data.ts';
import { checkSupported } from './setup/support.ts';

export async function openInspector(
  engine: RunEngine,
  compose: ComposeCli,
  deployment: Deployment,
  options: InspectorOptions,
): Promise<Inspector> {
  const services = { deployment, members: [], others: deployment.instances };
  checkSupported(deployment);
  const starting = { ...options, publishesPorts: false, isInMemory: false };
  const { data, up } = await startAnchors(engine, compose, services, starting);
  await createData(engine, data);
  return {
    start: () => up([], options.signal),
    running: async () =>
      (await engine.running(INSTANCE_LABEL)).flatMap(({ Labels }) => Labels[INSTANCE_LABEL] ?? []),
    runBeside: (instance, nodeArguments) => runBeside(engine, instance, ['node', ...nodeArguments]),
    lastOutputOfFailed: () => lastOutputOfFailed(engine),
  };
}

/** Nothing if the instance ends or restarts meanwhile. */
async function runBeside(
  engine: RunEngine,
  instance: string,
  command: string[],
): Promise<string | undefined> {
  const container = await engine.container(instance);
  const pidNow = async (): Promise<number> => (await container.inspect()).State.Pid;
  const pid = await pidNow();
  const joined = `container:${container.id}`;
  const placement = { PidMode: joined, NetworkMode: joined, CapAdd: ['SYS_PTRACE', 'NET_ADMIN'] };
  try {
    return await engine.runTool(command, placement);
  } catch (error) {
    if (pid === 0 || pid !== (await pidNow())) return undefined;
    throw error;
  }
}

async function lastOutputOfFailed(engine: RunEngine): Promise<Map<string, string[]>> {
  const { docker } = engine;
  const containers = await engine.containers(INSTANCE_LABEL);
  const failed = containers.filter(({ Status }) => /^Exited \([1-9]|^Restarting|unhealthy/.test(Status));
  const outputs = failed.map(async ({ Id, Labels }) => {
    const container = docker.getContainer(Id);
    const bytes = await container.logs({ stdout: true, stderr: true, tail: LAST_LINES });
    const { Tty } = (await container.inspect()).Config;
    const streams = Tty ? [Readable.from(bytes)] : Object.values(demultiplex(docker, Readable.from(bytes)));
    const lines = (await Promise.all(streams.map((stream) => text(stream)))).join('').split(/\r?\n/);
    return [Labels[INSTANCE_LABEL] ?? '', lines.filter(Boolean)] as const;
  });
  return new Map(await Promise.all(outputs));
}
