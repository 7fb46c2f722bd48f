/** An agent's settings, merged as Consul merges them: files in the order named, then flags, then `-hcl` fragments. */
import { posix } from 'node:path';
import { argumentsOf, flagValue } from '../flags.ts';
import type { Launch } from '../target.ts';
import { flattenHcl } from './hcl.ts';
import { configFolderOf, imageFlags, isConsulImage } from './image.ts';

/** By dotted path, as in a configuration file. */
export type Configuration = ReadonlyMap<string, string>;

const PATHS_BY_FLAG = {
  advertise: 'advertise_addr',
  bind: 'bind_addr',
  client: 'client_addr',
  'data-dir': 'data_dir',
  'http-port': 'ports.http',
  'https-port': 'ports.https',
  'server-port': 'ports.server',
};

/** Nothing, if the service runs no agent. */
export function configurationOf(launch: Launch): Configuration | undefined {
  const own = argumentsOf('consul', launch.words);
  const wrapped = argumentsOf('docker-entrypoint.sh', launch.words) ?? launch.words;
  const [subcommand, ...written] = own ?? (isConsulImage(launch) ? wrapped : []);
  if (subcommand !== 'agent') return undefined;
  const flags = own ? written : [...imageFlags(launch), ...written];

  const files = valuesOf(flags, 'config-file', 'config-dir').flatMap((path) => filesAt(launch, path));
  const fromFlags = Object.entries(PATHS_BY_FLAG).flatMap(([flag, path]) => {
    const value = flagValue(flags, flag);
    return value === undefined ? [] : [[path, value] as const];
  });
  const server = flags.findLast((word) => /^--?server(=|$)/.test(word));
  return new Map([
    ...files.flatMap((text) => [...flattenHcl(text)]),
    ...fromFlags,
    ...(server === undefined ? [] : [['server', String(!/=(f|0)/i.test(server))] as const]),
    ...valuesOf(flags, 'hcl').flatMap((text) => [...flattenHcl(text)]),
  ]);
}

/** Every value of flags that may be repeated, in order. */
function valuesOf(words: readonly string[], ...names: string[]): string[] {
  return words.flatMap((word, index) => {
    const [, flag = '', value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    return names.includes(flag) ? [value ?? words[index + 1] ?? ''] : [];
  });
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
