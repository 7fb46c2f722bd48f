/** Gets a saved cluster ready to be loaded, and asks for all that it lacks at once. */
import { existsSync } from 'node:fs';
import { InputError } from '../../model/errors.ts';
import { at } from '../../model/parsing/yaml-data.ts';
import { assignmentsIn, parseEnvFile } from '../file/env-file.ts';
import { inputsOf } from '../file/inputs.ts';
import type { Inputs } from '../file/inputs.ts';
import type { Variables } from '../file/interpolate.ts';
import { findMissing } from './beside.ts';
import type { Secret } from './secret-search.ts';
import { secretsNeededBy, withSecrets } from './secrets.ts';
import type { SavedCluster, Site } from './site.ts';
import { unpack } from './unpack.ts';

const shell: Variables = (name) => process.env[name];

/** The user's files serve while they are there, so that a regression test follows the project. */
export function reopen(saved: SavedCluster, given?: readonly string[]): Site {
  if (given) return atOwnFiles(saved, given);
  return isStillThere(saved) ? atOwnFiles(saved, saved.composeFiles) : atCarriedFiles(saved);
}

/** A finding that was moved may find another project's file under the same name. */
function isStillThere({ composeFiles, cluster }: SavedCluster): boolean {
  if (composeFiles.length === 0 || !composeFiles.every((path) => existsSync(path))) return false;
  const files = [...inputsOf(composeFiles, { ...cluster.variables, ...process.env }).composeFiles.values()];
  const services = cluster.programs.flatMap((program) => program.services);
  // A file that cannot be read is the user's to mend, and must not be passed over.
  const isOurs = (data: unknown): boolean =>
    data === undefined || services.some((name) => at(data, 'services', name) !== undefined);
  return services.length === 0 || files.some(isOurs);
}

function atOwnFiles(saved: SavedCluster, composeFiles: readonly string[]): Site {
  const today = inputsOf(composeFiles, process.env);
  // A secret that the project's `.env` has is given as well as one of the shell's.
  const recorded = Object.entries(saved.cluster.variables).filter(
    ([name, value]) => (secretsNeededBy(value).length > 0 ? today.variables : shell)(name) === undefined,
  );
  const added = Object.fromEntries([...lostFromDotEnv(saved, today), ...recorded]);
  const { names } = inputsOf(composeFiles, { ...process.env, ...added });
  const read = Object.entries(added).filter(([name]) => names.has(name));
  const secrets = askFor(
    saved,
    read.map(([, value]) => value),
    today.variables,
  );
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

function atCarriedFiles(saved: SavedCluster): Site {
  const { variables, files } = saved.cluster;
  const recorded = Object.entries(variables).filter(([name]) => shell(name) === undefined);
  const texts = [...recorded.map(([, value]) => value), ...Object.values(files).map(({ text = '' }) => text)];
  const secrets = askFor(saved, texts, shell, findMissing(saved));
  const site = unpack(saved, filledIn(recorded, shell));
  return { ...site, secrets };
}

function filledIn(variables: readonly [string, string][], secrets: Variables): Record<string, string> {
  return Object.fromEntries(variables.map(([name, value]) => [name, withSecrets(value, secrets)]));
}

function askFor(
  { file }: SavedCluster,
  texts: readonly string[],
  given: Variables,
  missingFiles: readonly string[] = [],
): Secret[] {
  const names = [...new Set(texts.flatMap(secretsNeededBy))].sort();
  const unset = names.filter((name) => given(name) === undefined);
  const wants = [...unset.map((name) => `the secret ${name}: set the variable ${name}`), ...missingFiles];
  if (wants.length === 0) return names.map((name) => [name, given(name) ?? '']);
  const list = wants.map((want) => `\n  ${want}`).join('');
  throw new InputError(
    `${file}: its cluster needs what it does not hold:${list}\nSupply that, or name a Compose file that has it with --compose.`,
  );
}
