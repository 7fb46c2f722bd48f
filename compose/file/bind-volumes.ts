import { resolve } from 'node:path';
import { mapValues } from '../../model/parsing/yaml-data.ts';
import type { ComposeModel } from '../project.ts';
import type { ComposeMount } from './short-forms.ts';

/** Turns a named volume that only stands for a folder of the user's into a bind mount, so that it is copied like one. */
export function withPlainBinds(model: ComposeModel, folder: string): ComposeModel {
  const deviceOf = (volume = ''): string | undefined => {
    const { o = '', device } = model.volumes?.[volume]?.driver_opts ?? {};
    return /(^|,)r?bind(,|$)/.test(o) ? device : undefined;
  };
  const plain = (mount: ComposeMount): ComposeMount => {
    const device = mount.type === 'volume' ? deviceOf(mount.source) : undefined;
    if (device === undefined) return mount;
    const source = resolve(folder, device, mount.volume?.subpath ?? '');
    return { type: 'bind', source, target: mount.target, read_only: mount.read_only };
  };
  const services = mapValues(model.services, (service) =>
    service.volumes ? { ...service, volumes: service.volumes.map(plain) } : service,
  );
  const volumes = Object.entries(model.volumes ?? {}).filter(([name]) => deviceOf(name) === undefined);
  return { ...model, services, volumes: Object.fromEntries(volumes) };
}
