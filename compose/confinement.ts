/** Refuses what would act on the user's machine, containers or services, on any runtime. */
import { readdirSync, statSync } from 'node:fs';
import type { Dirent, Stats } from 'node:fs';
import { join } from 'node:path';
import type { Path } from '../model/parsing/yaml-file.ts';
import { isCopied, real } from '../runtime/data/bind-copies.ts';
import type { Project, Service } from './project.ts';

/** The rest only bear on the container's own namespaces. */
const MACHINE_CAPABILITIES = /^(CAP_)?(ALL|SYS_BOOT|SYS_MODULE|SYS_RAWIO|SYS_TIME|MAC_ADMIN|WAKE_ALARM)$/i;

/** These hold nothing of the user's. */
const HARMLESS_DEVICES = /^\/dev\/(null|zero|full|u?random|fuse|kvm|net\/tun)(:|$)/;

const MOUNT_TYPES = ['bind', 'volume', 'tmpfs', 'image'];

function sharing(what: string): (mode: unknown) => string | false {
  return (mode) =>
    /^(host$|container:)/.test(String(mode)) && `would share ${what} with what is outside the run`;
}

function privilegedHook(hooks: unknown): string | false {
  const isPrivileged = (hooks as readonly { privileged?: boolean }[]).some(({ privileged }) => privileged);
  return isPrivileged && 'would run a privileged hook, which can change this machine';
}

/** By key, what a service with that setting would do, if that leaves the run. */
const ESCAPES: Readonly<Record<string, (value: unknown, service: Service) => string | false | undefined>> = {
  network_mode: (mode) =>
    !/^(none$|service:)/.test(String(mode)) &&
    "would run outside the cluster's network, where it could reach your own cluster",
  pid: sharing('its processes'),
  ipc: sharing('memory'),
  uts: sharing('its host name'),
  cgroup: sharing('control groups'),
  volumes_from: (_, { volumes_from }) =>
    volumes_from?.some((source) => source.startsWith('container:')) &&
    'would write to the volumes of an outside container, which cannot be swapped for copies',
  volumes: (_, { volumes }) =>
    volumes?.some(({ type }) => !MOUNT_TYPES.includes(type)) &&
    'has a type of mount that cannot be swapped for a copy',
  privileged: () => "could change this machine's kernel and disks (cap_add can name what it needs)",
  cap_add: (_, { cap_add }) => {
    const capability = cap_add?.find((name) => MACHINE_CAPABILITIES.test(name));
    return capability && `could change this machine with the capability ${capability}`;
  },
  devices: (_, { devices }) =>
    devices?.some((device) => !HARMLESS_DEVICES.test(typeof device === 'string' ? device : device.source)) &&
    'could write to a device of this machine, which cannot be swapped for a copy',
  device_cgroup_rules: (rules) => String(rules) !== '' && 'could write to the devices of this machine',
  pre_start: privilegedHook,
  post_start: privilegedHook,
  pre_stop: privilegedHook,
  use_api_socket: () => 'would control the Docker engine, with your credentials',
  provider: () => 'would be made by a provider, outside the run',
  models: () => "would start a model in the engine's model runner, outside the run",
};

export function checkConfined(project: Project): void {
  const reached = (project.settings.reach ?? []).filter((each) => typeof each === 'string').map(real);
  for (const [name, service] of Object.entries(project.model.services)) {
    const refuse = (path: Path, cause: string, remedy: string): never => {
      const leaveOut = 'leave the service out with an override that gives it "profiles: [never]"';
      throw project.error(['services', name, ...path], `${name} ${cause}; ${remedy}, or ${leaveOut}`);
    };
    for (const [key, escapeOf] of Object.entries(ESCAPES)) {
      const cause = service[key] ? escapeOf(service[key], service) : undefined;
      if (cause) refuse([key], cause, `take the key out with "${key}: !reset null" in an override`);
    }
    service.volumes?.forEach((mount, index) => {
      if (mount.type !== 'bind' || mount.source === undefined || isCopied(mount)) return;
      const socket = socketWithin(real(mount.source), reached);
      if (socket === undefined) return;
      const cause = `could reach what listens on ${socket}, outside the run`;
      refuse(['volumes', index], cause, 'name that path in x-conan.reach');
    });
  }
}

/** A socket or a named pipe works through a read-only mount too. The shallowest is found first. */
function socketWithin(root: string, allowed: readonly string[]): string | undefined {
  const entries: [string, Stats | Dirent | undefined][] = [[root, statSync(root, { throwIfNoEntry: false })]];
  for (const [path, entry] of entries) {
    if (allowed.includes(path) || /^\/(proc|sys)(\/|$)/.test(path)) continue;
    if (entry?.isSocket() || entry?.isFIFO()) return path;
    if (!entry?.isDirectory()) continue;
    for (const child of readableEntriesOf(path)) {
      if (!child.isFile()) entries.push([join(path, child.name), child]);
    }
  }
  return undefined;
}

function readableEntriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}
