/** What the official image's entrypoint makes of a service's command. */
import type { ImageLaunch } from '../target.ts';

const SUBCOMMAND = /^(agent|acl|catalog|config|connect|join|kv|members|operator|services|snapshot|watch)$/;

/** An image built on the official one may have any name, but is then given its variables. */
export function isConsulImage({ image = '', environment }: ImageLaunch): boolean {
  const variables = ['CONSUL_LOCAL_CONFIG', 'CONSUL_BIND_INTERFACE', 'CONSUL_CLIENT_INTERFACE'];
  return /(^|\/)consul[^/]*$/.test(image) || variables.some((name) => name in environment);
}

export function configFolderOf({ environment }: ImageLaunch): string {
  return environment.CONSUL_CONFIG_DIR || '/consul/config';
}

/** The flags that the entrypoint puts before those of an `agent` command. */
export function imageFlags(service: ImageLaunch): string[] {
  const { environment } = service;
  const address = (flag: string, device?: string): string[] =>
    device ? [`-${flag}={{ GetInterfaceIP "${device}" }}`] : [];
  return [
    `-data-dir=${environment.CONSUL_DATA_DIR || '/consul/data'}`,
    `-config-dir=${configFolderOf(service)}`,
    ...address('bind', environment.CONSUL_BIND_INTERFACE),
    ...address('client', environment.CONSUL_CLIENT_INTERFACE),
  ];
}

/** Given the configuration folder as `$0`, which must exist and receives CONSUL_LOCAL_CONFIG. */
const START_AGENT = [
  'mkdir -p "$0"',
  '{ test -z "$CONSUL_LOCAL_CONFIG" || printenv CONSUL_LOCAL_CONFIG > "$0/local.json"; }',
  'exec consul agent "$@"',
].join(' && ');

export function imageCommand(service: ImageLaunch, command: readonly string[]): string[] | undefined {
  const [first = '', ...rest] = command;
  if (!isConsulImage(service) || !SUBCOMMAND.test(first)) return undefined;
  if (first !== 'agent') return ['consul', ...command];
  return ['sh', '-c', START_AGENT, configFolderOf(service), ...imageFlags(service), ...rest];
}
