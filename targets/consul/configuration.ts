/** An agent's settings, merged as Consul merges them: files in the order named, then flags, then `-hcl` fragments. */
import { posix } from 'node:path';
import { argumentsOf, flagValues, parseFlag } from '../common/flags.ts';
import type { Launch, LaunchEditor } from '../target.ts';
import { flattenHcl } from './hcl.ts';
import { configFolderOf, imageFlags, isConsulImage } from './image.ts';

/** By dotted path, as in a configuration file. */
export interface Configuration {
  get(path: string): string | undefined;
  /** A list is the sum of all the places that set it. */
  list(path: string): string[];
}

const PATHS_BY_FLAG = {
  advertise: 'advertise_addr',
  bind: 'bind_addr',
  'bootstrap-expect': 'bootstrap_expect',
  client: 'client_addr',
  'data-dir': 'data_dir',
  datacenter: 'datacenter',
  'http-port': 'ports.http',
  'https-port': 'ports.https',
  join: 'start_join',
  'retry-join': 'retry_join',
  'serf-lan-port': 'ports.serf_lan',
  'server-port': 'ports.server',
};

/** These flags take no value, unless after `=`. */
const SWITCHES = ['bootstrap', 'server'];

/** Nothing, if the service runs no agent. */
export function configurationOf(launch: Launch): Configuration | undefined {
  const own = argumentsOf('consul', launch.words);
  const wrapped = argumentsOf('docker-entrypoint.sh', launch.words) ?? launch.words;
  const [subcommand, ...written] = own ?? (isConsulImage(launch) ? wrapped : []);
  if (subcommand !== 'agent') return undefined;
  const flags = own ? written : [...imageFlags(launch), ...written];

  const files = flagValues(flags, 'config-file', 'config-dir').flatMap((path) => filesAt(launch, path));
  const fromFlags = Object.entries(PATHS_BY_FLAG).flatMap(([flag, path]) =>
    flagValues(flags, flag).map((value) => [path, value] as const),
  );
  const fromSwitches = flags.flatMap((word) => {
    const { name, value = '' } = parseFlag(word);
    return SWITCHES.includes(name) ? [[name, String(!/^[f0]/i.test(value))] as const] : [];
  });
  const settings = [
    ...files.flatMap(flattenHcl),
    ...fromFlags,
    ...fromSwitches,
    ...flagValues(flags, 'hcl').flatMap(flattenHcl),
  ];
  const list = (wanted: string): string[] =>
    settings.flatMap(([path, value]) => (path === wanted ? value : []));
  return { list, get: (path) => list(path).at(-1) };
}

/** Puts flags after all others, or says why it cannot. */
export function addFlags(launch: Launch, flags: readonly string[], editor: LaunchEditor): string | undefined {
  const isAdded = ['consul', 'docker-entrypoint.sh'].some((program) =>
    editor.addArguments([program, 'agent'], 'last', flags),
  );
  if (isAdded) return undefined;
  if (!configurationOf(launch)) return 'its command does not show where "consul agent" is run';
  editor.changeCommand((command) => [...command, ...flags]);
  return undefined;
}

/** The text of a file, or of the configuration files in a folder. */
function filesAt(launch: Launch, path: string): string[] {
  const files = new Map(launch.filesAt(path));
  const written = posix.join(configFolderOf(launch), 'local.json');
  const { CONSUL_LOCAL_CONFIG: local } = launch.environment;
  if (local && [written, posix.dirname(written)].includes(posix.resolve('/', path))) {
    files.set(written, local);
  }
  return [...files]
    .filter(([name]) => /\.(json|hcl)$/.test(name) || posix.basename(name) === posix.basename(path))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, text]) => text);
}
