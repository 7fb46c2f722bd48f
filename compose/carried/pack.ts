/** Takes down a project as it is now, without its secrets. */
import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import type { CarriedCluster, CarriedFile } from '../../model/carried-cluster.ts';
import { at, textsIn, valuesOf } from '../../model/yaml-data.ts';
import { isWithin } from '../bind-copies.ts';
import { assignmentsIn, parseEnvFile } from '../file/env-file.ts';
import { inputsOf } from '../file/inputs.ts';
import type { Inputs } from '../file/inputs.ts';
import { chosenEnvFiles } from '../file/layers.ts';
import type { Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { isMachinesOwn, listingOf } from './listing.ts';
import type { Entry } from './listing.ts';
import {
  isSecretFile,
  secretDefaultsIn,
  withoutIdleDefaults,
  secretsInData,
  secretsInText,
  secretsOfSetting,
} from './secret-search.ts';
import type { Secret } from './secret-search.ts';
import { Secrets } from './secrets.ts';
import type { Site } from './site.ts';
import { suppliesOf } from './supplies.ts';

/** A finding is for people to read. What is more lies beside it. */
const LARGEST_TEXT_BYTES = 64 * 1024;
const MOST_TEXT_BYTES = 1024 * 1024;

export interface Packed {
  readonly cluster: CarriedCluster;
  /** Where the files now are that go beside a finding, by their digests. */
  readonly beside: ReadonlyMap<string, string>;
  readonly secrets: Secrets;
}

interface Item extends Entry {
  /** If it is small enough to go into the finding. */
  readonly text?: string;
}

export function pack(project: Project, site: Site): Packed {
  const environment = { ...process.env, ...site.variables };
  const inputs = inputsOf(site.composeFiles, environment);
  const supplied = suppliedItems(project);
  // Of a file that is both mounted and read for its variables, all is needed.
  const items = [
    ...new Map([...sourceItems(inputs, environment), ...supplied].map((item) => [item.path, item])).values(),
  ];
  const secrets = new Secrets(
    [
      ...site.secrets,
      ...secretsOfProject(project, inputs),
      ...items.flatMap((item) => secretsOfItem(item, inputs)),
    ],
    items.flatMap(({ withheld, text }) => (withheld && text !== undefined ? [text] : [])),
  );

  const { unpacked } = site;
  const folder = unpacked?.cluster.folder ?? project.folder;
  const beside = new Map(unpacked?.beside);
  const files = items
    .filter(({ path }) => !unpacked?.places.some((place) => isWithin(place, path)))
    .map((item) => [relative(folder, item.path) || '.', carry(item, secrets, beside)] as const);
  const variables = shellVariables(inputs, environment)
    .filter(([name]) => !unpacked?.fixed.includes(name))
    .map(([name, value]) => [name, secrets.redactVariable(name, value)] as const);
  const cluster = {
    folder,
    compose: unpacked?.cluster.compose ?? site.composeFiles.map((file) => relative(folder, resolve(file))),
    programs: [],
    variables: { ...unpacked?.cluster.variables, ...Object.fromEntries(variables) },
    files: { ...Object.fromEntries(files), ...unpacked?.cluster.files },
  };
  return { cluster, beside, secrets };
}

/** The files that stand in for `.env` are the shell's choice, so their values count as its own. */
function shellVariables({ names, variables }: Inputs, environment: NodeJS.ProcessEnv): [string, string][] {
  return [...names].sort().flatMap((name) => {
    const value = chosenEnvFiles(environment) ? variables(name) : environment[name];
    return value === undefined ? [] : [[name, value]];
  });
}

/** A `.env` often serves other programs too, so only the lines that this project reads are taken. */
function sourceItems(inputs: Inputs, environment: NodeJS.ProcessEnv): Item[] {
  const { composeFiles, envFiles, variableFiles, names, variables } = inputs;
  const item = (path: string, text = readUserFile(path)): Item => ({ path, stats: statSync(path), text });
  const trimmed = [...variableFiles]
    .filter((path) => !chosenEnvFiles(environment)?.includes(path))
    .map((path) => {
      const read = assignmentsIn(readUserFile(path)).filter(({ name }) => names.has(name));
      return item(path, read.map(({ text }) => text).join(''));
    });
  return [
    ...trimmed,
    ...[...envFiles].map((path) => item(path)),
    ...[...composeFiles.keys()].map((path) => item(path, withoutIdleDefaults(readUserFile(path), variables))),
  ];
}

function suppliedItems(project: Project): Item[] {
  const supplies = suppliesOf(project).filter(
    ({ path }) => isWithin(project.folder, path) || !isMachinesOwn(path),
  );
  const secretPaths = supplies.filter(({ kind }) => kind === 'secret').map(({ path }) => path);
  let room = MOST_TEXT_BYTES;
  return [...new Set(supplies.map(({ path }) => path))].flatMap(listingOf).map((entry): Item => {
    const { path, stats, withheld } = entry;
    if (withheld || stats.isDirectory()) return entry;
    const bytes = stats.size <= LARGEST_TEXT_BYTES ? readFileSync(path) : undefined;
    const text = bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
    if (secretPaths.some((secret) => isWithin(secret, path)) || isSecretFile(path, text ?? '')) {
      return { ...entry, text, withheld: 'secret' };
    }
    room -= text?.length ?? 0;
    return room >= 0 ? { ...entry, text } : entry;
  });
}

/** The variables come first, so that a secret is asked for under the name by which it was given. */
function secretsOfProject({ model }: Project, { names, variables, composeFiles }: Inputs): Secret[] {
  const ofCompose = valuesOf(model.secrets).flatMap((secret) => textsIn(at(secret, 'environment')));
  const given = [...names].flatMap((name): Secret[] => {
    const value = variables(name);
    return value === undefined ? [] : [[name, value]];
  });
  const used = secretsInData(model.services);
  return [
    ...given.filter(
      ([name, value]) => ofCompose.includes(name) || used.some(([, secret]) => secret === value),
    ),
    ...given.flatMap(([name, value]) => secretsOfSetting(name, value)),
    ...used,
    ...[...composeFiles.values()].flatMap((data) => secretsInData(data, literally)),
  ];
}

/** What a text of a Compose file says by itself. Each variable stays a name, which no secret looks like. */
function literally(text: string): string {
  return text.replace(/\$\$|\$\{[^}]*\}|\$\w+/g, (found) => (found === '$$' ? '$' : '${}'));
}

function secretsOfItem({ path, text, withheld }: Item, inputs: Inputs): Secret[] {
  if (text === undefined || withheld) return [];
  if (inputs.composeFiles.has(path)) {
    const comments = text.match(/(?<=^|\s)#.*/g) ?? [];
    return [...secretDefaultsIn(text), ...comments.flatMap(secretsInText)];
  }
  const isEnvFile = inputs.envFiles.has(path) || inputs.variableFiles.has(path);
  const assigned = (isEnvFile ? assignmentsIn(text) : [])
    .filter(({ needs }) => needs.length === 0)
    .flatMap((assignment) => Object.entries(parseEnvFile(path, assignment.text, () => undefined)));
  return [...assigned.flatMap(([name, value]) => secretsOfSetting(name, value)), ...secretsInText(text)];
}

function carry(
  { path, stats, withheld, text }: Item,
  secrets: Secrets,
  beside: Map<string, string>,
): CarriedFile {
  if (stats.isDirectory()) return withheld ? { withheld } : { folder: true };
  const octal = (stats.mode & 0o777).toString(8).padStart(3, '0');
  const mode = octal === '644' ? {} : { mode: octal };
  if (withheld) return { ...mode, withheld };
  if (text !== undefined) return { ...mode, text: secrets.redact(text) };

  const bytes = readFileSync(path);
  const content = bytes.toString();
  const hasSecrets = isUtf8(bytes) && (isSecretFile(path, content) || secretsInText(content).length > 0);
  if (hasSecrets || secrets.areIn(content)) return { ...mode, withheld: 'secret' };
  const sha256 = hash('sha256', bytes);
  beside.set(sha256, path);
  return { ...mode, sha256 };
}
