/** All that a run makes carries its labels, and nothing without them is ever removed. */
import assert from 'node:assert';
import { text } from 'node:stream/consumers';
import type Docker from 'dockerode';
import { EnvironmentError } from '../../../model/errors.ts';
import type { Owner } from '../../host/workspace.ts';
import { TOOLS_IMAGE } from '../setup/image.ts';
import { demultiplex, type Output } from './exec.ts';

export const RUN_LABEL = 'conan-proxy.run';
export const OWNER_LABEL = 'conan-proxy.owner';
export const SERVICE_LABEL = 'com.docker.compose.service';

/** On the user's services alone, which are made anew for each round: the name under which their output is logged. */
export const INSTANCE_LABEL = 'conan-proxy.instance';

export const FILE_SERVER_LABEL = 'conan-proxy.file-server';

export function labelsOf(owner: Owner, instance?: string): Record<string, string> {
  return {
    [RUN_LABEL]: owner.id,
    [OWNER_LABEL]: JSON.stringify(owner),
    ...(instance && { [INSTANCE_LABEL]: instance }),
  };
}

/** The engine as one run uses it. */
export class RunEngine {
  constructor(
    readonly docker: Docker,
    readonly owner: Owner,
  ) {}

  /** For listing what the run has made: only that with all the `labels`, if any are given. */
  owned(...labels: string[]): { filters: { label: string[] } } {
    return { filters: { label: [`${RUN_LABEL}=${this.owner.id}`, ...labels] } };
  }

  /** The run's containers, whether or not they run. */
  containers(...labels: string[]): Promise<Docker.ContainerInfo[]> {
    return this.docker.listContainers({ all: true, ...this.owned(...labels) });
  }

  running(...labels: string[]): Promise<Docker.ContainerInfo[]> {
    return this.docker.listContainers(this.owned(...labels));
  }

  /** The container of an instance, an anchor or the proxy. */
  async container(service: string): Promise<Docker.Container> {
    const [container] = await this.containers(`${SERVICE_LABEL}=${service}`);
    assert(container, `${service} has no container`);
    return this.docker.getContainer(container.Id);
  }

  /** A container of the tools image, not yet started. It has no network unless `placement` gives it one. */
  async createTool(command: string[], placement: Docker.HostConfig): Promise<[Docker.Container, Output]> {
    const container = await this.docker.createContainer({
      Image: TOOLS_IMAGE,
      Cmd: command,
      Labels: labelsOf(this.owner),
      HostConfig: { NetworkMode: 'none', LogConfig: { Type: 'none', Config: {} }, ...placement },
    });
    const attached = await container
      .attach({ stream: true, stdout: true, stderr: true })
      .catch(async (error: unknown) => {
        await container.remove({ force: true, v: true });
        throw error;
      });
    return [container, demultiplex(this.docker, attached)];
  }

  /** Runs a tool as root, and returns its output. Containers leave files that the user cannot read or delete. */
  async runTool(command: string[], placement: Docker.HostConfig): Promise<string> {
    const [container, { stdout, stderr }] = await this.createTool(command, placement);
    try {
      await container.start();
      const [output, errors] = await Promise.all([text(stdout), text(stderr)]);
      const { StatusCode } = (await container.wait()) as { StatusCode: number };
      if (StatusCode === 0) return output;
      throw new EnvironmentError(`${command[0] ?? ''} failed in a container: ${errors.trim()}`);
    } finally {
      await container.remove({ force: true });
    }
  }
}
