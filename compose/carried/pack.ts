/** Records a project as it is now, without its secrets. */
import { hash } from 'node:crypto';
import { relative, resolve } from 'node:path';
import { isWithin } from '../../deployment/paths.ts';
import type { CarriedCluster, CarriedFile } from '../../model/records/carried-cluster.ts';
import { inputsOf, type Inputs } from '../file/inputs.ts';
import { chosenEnvFiles } from '../file/layers.ts';
import type { Project } from '../project.ts';
import { decodeText } from '../read-file.ts';
import { isSecretFile, secretsInText } from '../secrets/search.ts';
import { Secrets } from '../secrets/secrets.ts';
import { bytesOf, itemsOf, type Item } from './items.ts';
import { secretsOfProject } from './project-secrets.ts';
import type { ProjectSource } from './source.ts';

export interface Packed {
  readonly cluster: CarriedCluster;
  /** The files that a finding names but does not hold, by their digests: a path, or the bytes of a bundle. */
  readonly attachments: ReadonlyMap<string, string | Buffer>;
  readonly secrets: Secrets;
}

/** Files and variables that came from a finding are passed on unchanged. */
export function pack(project: Project, source: ProjectSource): Packed {
  const environment = { ...process.env, ...source.variables };
  const inputs = inputsOf(source.composeFiles, environment);
  const items = itemsOf(project, inputs);
  const secrets = new Secrets(
    [...source.secrets, ...secretsOfProject(project, inputs, items)],
    items.flatMap(({ withheld, text }) => (withheld && text !== undefined ? [text] : [])),
  );

  const { unpacked } = source;
  const folder = unpacked?.cluster.folder ?? project.folder;
  const attachments = new Map<string, string | Buffer>(unpacked?.attachments);
  const files = items
    .filter(({ path }) => !unpacked?.places.some((place) => isWithin(place, path)))
    .map((item) => [relative(folder, item.path) || '.', carry(item, secrets, attachments)] as const);
  const variables = shellVariables(inputs, environment)
    .filter(([name]) => !unpacked?.fixed.includes(name))
    .map(([name, value]) => [name, secrets.redactVariable(name, value)] as const);
  const cluster = {
    folder,
    compose: unpacked?.cluster.compose ?? source.composeFiles.map((file) => relative(folder, resolve(file))),
    programs: [],
    variables: { ...unpacked?.cluster.variables, ...Object.fromEntries(variables) },
    files: { ...Object.fromEntries(files), ...unpacked?.cluster.files },
  };
  return { cluster, attachments, secrets };
}

/** Where the shell names other files in place of `.env`, their values count as its own variables. */
function shellVariables({ names, variables }: Inputs, environment: NodeJS.ProcessEnv): [string, string][] {
  return [...names].sort().flatMap((name) => {
    const value = chosenEnvFiles(environment) ? variables(name) : environment[name];
    return value === undefined ? [] : [[name, value]];
  });
}

function carry(
  { path, stats, withheld, text, bundle }: Item,
  secrets: Secrets,
  attachments: Map<string, string | Buffer>,
): CarriedFile {
  if (stats.isDirectory()) return withheld ? { withheld } : { folder: true };
  const octal = (stats.mode & 0o777).toString(8).padStart(3, '0');
  const mode = octal === '644' ? {} : { mode: octal };
  if (withheld) return { ...mode, withheld };
  if (text !== undefined) return { ...mode, text: secrets.redact(text) };

  const bytes = bundle ? Buffer.from(bundle.text) : bytesOf(path);
  if (!bytes) return { ...mode, withheld: 'unreadable' };
  const content = bundle?.ownText ?? decodeText(bytes);
  // A binary is not searched: it holds the names of all settings, and often keys for its own tests.
  const hasOwn =
    !content.includes('\0') && (isSecretFile(path, content) || secretsInText(content).length > 0);
  if (hasOwn || secrets.areIn(content)) return { ...mode, withheld: 'secret' };
  const sha256 = hash('sha256', bytes);
  attachments.set(sha256, bundle ? bytes : path);
  return { ...mode, sha256 };
}
