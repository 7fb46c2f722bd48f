/** Mounts that are really of another kind than they are written as. */
import { resolve } from 'node:path';
import type { ComposeModel, Mount, Service } from './project.ts';

/** Turns a named volume that only stands for a folder of the user's into a bind mount, so that it is copied like one. */
export function withPlainBinds(model: ComposeModel, folder: string): ComposeModel {
  const deviceOf = (volume = ''): string | undefined => {
    const { o = '', device } = model.volumes?.[volume]?.driver_opts ?? {};
    return /(^|,)r?bind(,|$)/.test(o) ? device : undefined;
  };
  const plain = (mount: Mount): Mount => {
    const device = mount.type === 'volume' ? deviceOf(mount.source) : undefined;
    if (device === undefined) return mount;
    const source = resolve(folder, device, mount.volume?.subpath ?? '');
    return { type: 'bind', source, target: mount.target, read_only: mount.read_only };
  };
  const services = Object.entries(model.services).map(
    ([name, service]) =>
      [name, service.volumes ? { ...service, volumes: service.volumes.map(plain) } : service] as const,
  );
  const volumes = Object.entries(model.volumes ?? {}).filter(([name]) => deviceOf(name) === undefined);
  return { ...model, services: Object.fromEntries(services), volumes: Object.fromEntries(volumes) };
}

/**
 * A service's mounts, with each tmpfs turned into a folder. A tmpfs is emptied at every start,
 * so a restart would take the member's log from it, and the crash that follows would be our doing.
 */
export function lastingMounts({ volumes = [], tmpfs = [] }: Service, newFolder: () => string): Mount[] {
  const written = [
    ...volumes,
    ...tmpfs.map((entry) => ({ type: 'tmpfs', target: entry.replace(/:.*/, '') })),
  ];
  return written.map((mount) =>
    mount.type === 'tmpfs' ? { type: 'bind', source: newFolder(), target: mount.target } : mount,
  );
}
