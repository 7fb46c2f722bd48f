/** The Compose keys by which a service would act on the user's machine, containers or services. */
import { at, valuesOf } from '../../model/parsing/yaml-data.ts';
import type { ComposeService } from '../file/schema.ts';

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
  const isPrivileged = valuesOf(hooks).some((hook) => at(hook, 'privileged'));
  return isPrivileged && 'would run a privileged hook, which can change this machine';
}

/** By key, what a service with that setting would do, if that leaves the run. */
const ESCAPES: Readonly<
  Record<string, (value: unknown, service: ComposeService) => string | false | undefined>
> = {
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
  devices: (devices) =>
    valuesOf(devices).some((device) => !HARMLESS_DEVICES.test(String(at(device, 'source') ?? device))) &&
    'could write to a device of this machine, which cannot be swapped for a copy',
  device_cgroup_rules: (rules) => String(rules) !== '' && 'could write to the devices of this machine',
  pre_start: privilegedHook,
  post_start: privilegedHook,
  pre_stop: privilegedHook,
  use_api_socket: () => 'would control the Docker engine, with your credentials',
  provider: () => 'would be made by a provider, outside the run',
  models: () => "would start a model in the engine's model runner, outside the run",
};

export function escapesOf(service: ComposeService): [key: string, remark: string][] {
  return Object.entries(ESCAPES).flatMap(([key, escapeOf]) => {
    const cause = service[key] ? escapeOf(service[key], service) : undefined;
    return cause ? [[key, `${cause}; take the key out with "${key}: !reset null" in an override`]] : [];
  });
}
