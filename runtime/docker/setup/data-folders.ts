/** Where the members' data lies on the engine's host, which only their containers can tell once they are made. */
import type Docker from 'dockerode';
import type { Cluster } from '../../../deployment/deployment.ts';
import { withMounts, type Member } from '../../../deployment/service.ts';
import { placesOf, type Place } from '../../files/places.ts';
import type { DataFolder } from '../../files/server/calls.ts';
import { INSTANCE_LABEL, type RunEngine } from '../engine/run-engine.ts';
import { removeContainers } from '../engine/sweep.ts';
import { servedPath } from './file-server.ts';

interface Found extends Place {
  /** Whether the member's container starts as root. */
  readonly isRoot: boolean;
}

/** It lasts for all rounds. */
export class DataFolders {
  /** The data folders in a container's own layer, which no other container can reach. Each gets a volume. */
  #added: readonly Place[] = [];

  constructor(
    private readonly engine: RunEngine,
    private readonly cluster: Cluster,
  ) {}

  /** Has `create` make the services, with all their data in mounts. The first time, that may take two tries. */
  async createServices(create: (addedVolumes: readonly Place[]) => Promise<void>): Promise<void> {
    await create(this.#added);
    const unmounted = (await this.#find()).filter(({ within }) => !within);
    if (unmounted.length === 0) return;
    this.#added = unmounted;
    await removeContainers(this.engine, INSTANCE_LABEL);
    await create(this.#added);
  }

  /** The folders of the host that the server needs, and what it is to cover in them. */
  async locate(): Promise<{ sources: string[]; folders: DataFolder[] }> {
    const found = (await this.#find()).flatMap(({ within, ...place }) =>
      within ? { ...place, ...within } : [],
    );
    const folders = found.map(({ node, target, path, isRoot }, index) => ({
      node,
      target,
      source: servedPath(index),
      path,
      isForAnyUser: !isRoot && this.#added.some((added) => added.node === node && added.target === target),
    }));
    return { sources: found.map(({ source }) => source), folders };
  }

  async #find(): Promise<Found[]> {
    const inspected = await Promise.all(
      this.cluster.members.map(async (member) => {
        const { Config, Mounts } = await (await this.engine.container(member.name)).inspect();
        return { member: withRealMounts(member, Mounts), Config };
      }),
    );
    const members = inspected.map(({ member }) => member);
    return inspected.flatMap(({ member, Config }) => {
      const isRoot = /^(root|0|)(:|$)/.test(Config.User);
      const places = placesOf(member, members, this.cluster.target, Config.WorkingDir || '/');
      return places.map((place) => ({ ...place, isRoot }));
    });
  }
}

function withRealMounts(member: Member, mounts: Docker.ContainerInspectInfo['Mounts']): Member {
  const { error } = member.service;
  return withMounts(
    member,
    mounts.map(({ Type, Source, Destination, RW }) => ({
      type: Type,
      source: Source,
      target: Destination,
      isReadOnly: !RW,
      error,
    })),
  );
}
