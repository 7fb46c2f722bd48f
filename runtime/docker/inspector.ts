/** Looks into containers from others that join their namespaces, so that their images need no tool. */
import { text } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import type { Deployment } from '../../deployment/deployment.ts';
import { isAnchored } from '../../deployment/isolation.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import { evaluating } from '../host/programs.ts';
import type { StartOptions } from '../runtime.ts';
import type { ContainerState, Handshake, Inspector } from '../survey/inspector.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { demultiplex } from './engine/exec.ts';
import { INSTANCE_LABEL, type RunEngine } from './engine/run-engine.ts';
import { startAnchors } from './setup/anchors.ts';
import { createData } from './setup/data.ts';
import { checkSupported } from './setup/support.ts';

const LAST_LINES = 10;

export async function openInspector(
  engine: RunEngine,
  compose: ComposeCli,
  deployment: Deployment,
  options: StartOptions,
): Promise<Inspector> {
  const services = { deployment, members: [], others: deployment.instances };
  checkSupported(deployment);
  const { data, up } = await startAnchors(engine, compose, services, options);
  await createData(engine, data);
  await up([], options.signal).catch(async (error: unknown) => {
    options.signal.throwIfAborted();
    throw new EnvironmentError([messageOf(error), ...(await lastOutputOfFailed(engine))].join('\n'));
  });

  return {
    async running() {
      const containers = await engine.running(INSTANCE_LABEL);
      // Without a network of its own it can be no member.
      const names = deployment.instances.filter(isAnchored).map(({ name }) => name);
      return names.filter((name) => containers.some(({ Labels }) => Labels[INSTANCE_LABEL] === name));
    },
    inspect: (instance, paths) => runBeside<ContainerState>(engine, instance, 'inspect.js', { paths }),
    async captureHandshakes(instance, connections) {
      const endpoints = connections.map(({ address, port }) => ({ address, port }));
      return (await runBeside<Handshake[]>(engine, instance, 'capture-handshakes.js', { endpoints })) ?? [];
    },
  };
}

/** Runs one of the survey's programs in an instance's namespaces. Nothing if the instance ends or restarts meanwhile. */
async function runBeside<Answer>(
  engine: RunEngine,
  instance: string,
  program: string,
  order: object,
): Promise<Answer | undefined> {
  const container = await engine.container(instance);
  const pidNow = async (): Promise<number> => (await container.inspect()).State.Pid;
  const pid = await pidNow();
  const command = ['node', ...evaluating(new URL(`../survey/${program}`, import.meta.url), order)];
  const joined = `container:${container.id}`;
  const placement = { PidMode: joined, NetworkMode: joined, CapAdd: ['SYS_PTRACE', 'NET_ADMIN'] };
  try {
    return JSON.parse(await engine.runTool(command, placement)) as Answer;
  } catch (error) {
    if (pid === 0 || pid !== (await pidNow())) return undefined;
    throw error;
  }
}

/** There is no run folder yet in which the user could look up why a service failed. */
async function lastOutputOfFailed(engine: RunEngine): Promise<string[]> {
  const { docker } = engine;
  const containers = await engine.containers(INSTANCE_LABEL);
  const failed = containers.filter(({ Status }) => /^Exited \([1-9]|^Restarting|unhealthy/.test(Status));
  const outputs = failed.map(async ({ Id, Labels }) => {
    const container = docker.getContainer(Id);
    const bytes = await container.logs({ stdout: true, stderr: true, tail: LAST_LINES });
    const { Tty } = (await container.inspect()).Config;
    const streams = Tty ? [Readable.from(bytes)] : Object.values(demultiplex(docker, Readable.from(bytes)));
    const lines = (await Promise.all(streams.map((stream) => text(stream)))).join('').split(/\r?\n/);
    return lines.filter(Boolean).map((line) => `  ${Labels[INSTANCE_LABEL] ?? ''}: ${line}`);
  });
  return (await Promise.all(outputs)).flat();
}
