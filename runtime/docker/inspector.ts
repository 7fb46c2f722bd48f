/** Looks into containers from others that join their namespaces, so that their images need no tool. */
import { text } from 'node:stream/consumers';
import { Readable } from 'node:stream';
import type Docker from 'dockerode';
import type { Deployment } from '../../deployment/deployment.ts';
import { isAnchored } from '../../deployment/isolation.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import { evaluating } from '../host/evaluating.ts';
import type { Owner } from '../host/workspace.ts';
import type { StartOptions } from '../runtime.ts';
import type { ContainerState, Handshake, Inspector } from '../survey/inspector.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { demultiplex, runTool } from './engine/exec.ts';
import { INSTANCE_LABEL, ownedBy } from './engine/labels.ts';
import { startAnchors } from './setup/anchors.ts';
import { createData } from './setup/data.ts';
import { checkSupported } from './setup/support.ts';

const LAST_LINES = 10;

export async function openInspector(
  docker: Docker,
  compose: ComposeCli,
  deployment: Deployment,
  options: StartOptions,
): Promise<Inspector> {
  const { owner } = options.workspace;
  const services = { deployment, members: [], others: deployment.instances };
  checkSupported(deployment);
  const { data, up } = await startAnchors(docker, compose, services, options);
  await createData(docker, owner, data);
  await up(options.signal).catch(async (error: unknown) => {
    options.signal.throwIfAborted();
    throw new EnvironmentError([messageOf(error), ...(await lastOutputOfFailed(docker, owner))].join('\n'));
  });

  const runningIds = async (): Promise<Map<string, string>> => {
    const containers = await docker.listContainers(ownedBy(owner, INSTANCE_LABEL));
    // Without a network of its own it can be no member.
    const ids = deployment.instances.filter(isAnchored).flatMap(({ name }) => {
      const container = containers.find(({ Labels }) => Labels[INSTANCE_LABEL] === name);
      return container ? [[name, container.Id] as const] : [];
    });
    return new Map(ids);
  };
  const runInNamespacesOf = async <Answer>(
    instance: string,
    program: string,
    order: object,
  ): Promise<Answer | undefined> => {
    const id = (await runningIds()).get(instance);
    if (id === undefined) return undefined;
    const pidNow = async (): Promise<number> => (await docker.getContainer(id).inspect()).State.Pid;
    const pid = await pidNow();
    const command = ['node', ...evaluating(new URL(`../survey/${program}`, import.meta.url), order)];
    const joined = {
      PidMode: `container:${id}`,
      NetworkMode: `container:${id}`,
      CapAdd: ['SYS_PTRACE', 'NET_ADMIN'],
    };
    try {
      return JSON.parse(await runTool(docker, owner, command, joined)) as Answer;
    } catch (error) {
      // It has ended or restarted meanwhile.
      if (pid === 0 || pid !== (await pidNow())) return undefined;
      throw error;
    }
  };
  return {
    running: async () => [...(await runningIds()).keys()],
    inspect: (instance, paths) => runInNamespacesOf<ContainerState>(instance, 'inspect.js', { paths }),
    captureHandshakes: async (instance, endpoints) =>
      (await runInNamespacesOf<Handshake[]>(instance, 'capture-handshakes.js', {
        endpoints: endpoints.map(({ address, port }) => ({ address, port })),
      })) ?? [],
  };
}

/** There is no run folder yet in which the user could look up why a service failed. */
async function lastOutputOfFailed(docker: Docker, owner: Owner): Promise<string[]> {
  const containers = await docker.listContainers({ all: true, ...ownedBy(owner, INSTANCE_LABEL) });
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
