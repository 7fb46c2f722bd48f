/** Gets a saved cluster ready to be loaded, and asks for all that it lacks at once. */
import { existsSync } from 'node:fs';
import { InputError } from '../../model/errors.ts';
import { at } from '../../model/parsing/yaml-data.ts';
import { assignmentsIn, parseEnvFile } from '../file/env-file.ts';
import { inputsOf, type Inputs } from '../file/inputs.ts';
import type { Variables } from '../file/interpolate.ts';
import type { Secret } from '../secrets/search.ts';
import { secretsNeededBy, withSecrets } from '../secrets/secrets.ts';
import { findMissing } from './attachments.ts';
import type { ProjectSource, SavedCluster } from './source.ts';
import { unpack } from './unpack.ts';

const shell: Variables = (name) => process.env[name];

/** Whether the user's Compose files are still there. A finding that was moved may find another project's file under the same name. */
export function hasOwnFiles({ composeFiles, cluster }: SavedCluster): boolean {
  if (composeFiles.length === 0 || !composeFiles.every((path) => existsSync(path))) return false;
  const files = [...inputsOf(composeFiles, { ...cluster.variables, ...process.env }).composeFiles.values()];
  const services = cluster.programs.flatMap((program) => program.services);
  // A file that cannot be read is the user's to mend, and must not be passed over.
  const isOurs = (data: unknown): boolean =>
    data === undefined || services.some((name) => at(data, 'services', name) !== undefined);
  return services.length === 0 || files.some(isOurs);
}

export function reopenOwnFiles(saved: SavedCluster, composeFiles: readonly string[]): ProjectSource {
  const today = inputsOf(composeFiles, process.env);
  // A secret may come from the project's `.env` as well as from the shell.
  const recorded = Object.entries(saved.cluster.variables).filter(
    ([name, value]) => (secretsNeededBy(value).length > 0 ? today.variables : shell)(name) === undefined,
  );
  const added = Object.fromEntries([...lostFromDotEnv(saved, today), ...recorded]);
  const { names } = inputsOf(composeFiles, { ...process.env, ...added });
  const read = Object.entries(added).filter(([name]) => names.has(name));
  const texts = read.map(([, value]) => value);
  const secrets = requireSecrets(saved, texts, today.variables);
  return { composeFiles, variables: filledIn(read, today.variables), secrets };
}

/** A `.env` is seldom committed, so another checkout has the Compose file without it. */
function lostFromDotEnv({ cluster, file }: SavedCluster, today: Inputs): [string, string][] {
  const lost = assignmentsIn(cluster.files['.env']?.text ?? '').filter(
    ({ name }) => today.variables(name) === undefined,
  );
  const outer: Variables = (name) => shell(name) ?? cluster.variables[name] ?? today.variables(name);
  return Object.entries(parseEnvFile(file, lost.map(({ text }) => text).join(''), outer));
}

export function reopenCarriedFiles(saved: SavedCluster, scratch: string): ProjectSource {
  const { variables, files } = saved.cluster;
  const recorded = Object.entries(variables).filter(([name]) => shell(name) === undefined);
  const texts = [...recorded.map(([, value]) => value), ...Object.values(files).map(({ text = '' }) => text)];
  const secrets = requireSecrets(saved, texts, shell, findMissing(saved));
  return { ...unpack(saved, filledIn(recorded, shell), scratch), secrets };
}

function filledIn(variables: readonly [string, string][], secrets: Variables): Record<string, string> {
  return Object.fromEntries(variables.map(([name, value]) => [name, withSecrets(value, secrets)]));
}

function requireSecrets(
  { file }: SavedCluster,
  texts: readonly string[],
  given: Variables,
  missingFiles: readonly string[] = [],
): Secret[] {
  const names = [...new Set(texts.flatMap(secretsNeededBy))].sort();
  const unset = names.filter((name) => given(name) === undefined);
  const missing = [...unset.map((name) => `the secret ${name}: set the variable ${name}`), ...missingFiles];
  if (missing.length === 0) return names.map((name) => [name, given(name) ?? '']);
  const list = missing.map((item) => `\n  ${item}`).join('');
  throw new InputError(
    `${file}: its cluster needs what it does not hold:${list}\nSupply that, or name a Compose file that has it with --compose.`,
  );
}
