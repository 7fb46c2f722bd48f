/** Looks into containers from others that join their namespaces, so that their images need no tool. */
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import { evaluating } from '../host/evaluating.ts';
import { instancesOf } from '../../compose/cluster/instances.ts';
import type { Project } from '../../compose/project.ts';
import type { StageOptions } from '../runtime.ts';
import type { Opening, Sighting, SurveySite } from '../survey/site.ts';
import type { Owner } from '../host/workspace.ts';
import type { ComposeCli } from './engine/compose-cli.ts';
import { createData } from './setup/data.ts';
import { anchoredIn } from './setup/derive.ts';
import { demultiplex, runTool } from './engine/exec.ts';
import { INSTANCE_LABEL, ownedBy } from './engine/labels.ts';
import { setStage } from './setup/anchors.ts';
import { checkSupported } from './setup/support.ts';

const LAST_LINES = 10;

export async function openSurveySite(
  docker: Docker,
  compose: ComposeCli,
  project: Project,
  options: StageOptions,
): Promise<SurveySite> {
  const { owner } = options.workspace;
  const services = { project, members: [], others: instancesOf(project.model) };
  checkSupported(services);
  const { data, up } = await setStage(docker, compose, services, options);
  await createData(docker, owner, data);
  await up(options.signal).catch(async (error: unknown) => {
    options.signal.throwIfAborted();
    throw new EnvironmentError([messageOf(error), ...(await lastWords(docker, owner))].join('\n'));
  });

  const runningIds = async (): Promise<Map<string, string>> => {
    const containers = await docker.listContainers(ownedBy(owner, INSTANCE_LABEL));
    // Without a network of its own it can be no member.
    const ids = anchoredIn(services).flatMap(({ name }) => {
      const container = containers.find(({ Labels }) => Labels[INSTANCE_LABEL] === name);
      return container ? [[name, container.Id] as const] : [];
    });
    return new Map(ids);
  };
  const runBeside = async <Answer>(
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
    look: (instance, paths) => runBeside<Sighting>(instance, 'look.js', { paths }),
    async overhear(instance, calls) {
      const endpoints = calls.map(({ address, port }) => ({ address, port }));
      return (await runBeside<Opening[]>(instance, 'overhear.js', { endpoints })) ?? [];
    },
  };
}

/** There is no run folder yet in which the user could look up why a service failed. */
async function lastWords(docker: Docker, owner: Owner): Promise<string[]> {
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
