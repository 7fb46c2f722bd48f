/** Writes a carried cluster's files below a scratch folder, `root`, each at its old path. */
import { chmodSync, copyFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { isWithin } from '../../deployment/paths.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import type { CarriedFile } from '../../model/records/carried-cluster.ts';
import { inputsOf } from '../file/inputs.ts';
import { escapeRegExp, withSecrets } from '../secrets/secrets.ts';
import { findAttachment } from './attachments.ts';
import type { ProjectSource, SavedCluster } from './source.ts';

const MOST_PASSES = 10;

export function unpack(
  saved: SavedCluster,
  variables: ProjectSource['variables'],
  root: string,
): Omit<ProjectSource, 'secrets'> {
  const { cluster } = saved;
  // Resolved from "/" first, no number of ".." leads out of the root. No links are made, so none can either.
  const oldPath = (path: string): string => resolve('/', cluster.folder, path);
  const places = new Map<string, string>();
  const attachments = new Map<string, string>();
  for (const [path, file] of Object.entries(cluster.files)) {
    try {
      const place = restore(saved, path, file, join(root, oldPath(path)));
      places.set(oldPath(path), place);
      if (file.sha256 !== undefined) attachments.set(file.sha256, place);
    } catch (error) {
      throw new InputError(`${saved.file}: cannot unpack ${path}: ${messageOf(error).replaceAll(root, '')}`);
    }
  }

  const [PWD, HOME = homedir()] = ['PWD', 'HOME']
    .map((name) => cluster.variables[name])
    .map((path) => path && filledIn(path));
  const relocate = (path: string): string => {
    const candidates = isWithin(root, path)
      ? [resolve('/', relative(root, path))]
      : [path, resolve(HOME, relative(homedir(), path))];
    return candidates.map((each) => placeOf(each, places)).find(Boolean) ?? path;
  };
  const composeFiles = cluster.compose.map((path) => join(root, oldPath(path)));
  const here = { ...variables, ...(PWD !== undefined && { PWD: join(root, resolve('/', PWD)) }) };
  redirectSources(composeFiles, { ...process.env, ...here }, root, relocate);
  const folders = [root, resolve(saved.attachments)];
  const unpacked = { cluster, places: folders, attachments, fixed: ['PWD', 'HOME'], relocate };
  return { composeFiles, variables: here, unpacked };
}

/** Compose opens included files and env files itself, so where one has an absolute path the text must change. */
function redirectSources(
  composeFiles: readonly string[],
  environment: NodeJS.ProcessEnv,
  root: string,
  relocate: (path: string) => string,
): void {
  // A file that is found in one pass may name others.
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    const inputs = inputsOf(composeFiles, environment);
    const outside = [...inputs.written].filter(
      ([, path]) => !isWithin(root, path) && relocate(path) !== path,
    );
    if (outside.length === 0) return;
    for (const file of [...inputs.composeFiles.keys()].filter((path) => isWithin(root, path))) {
      let text = readFileSync(file, 'utf8');
      for (const [written, path] of outside) {
        const whole = new RegExp(`(?<![\\w./:-])${escapeRegExp(written)}(?![\\w./-])`, 'g');
        text = text.replace(whole, () => relocate(path));
      }
      writeFileSync(file, text);
    }
  }
}

/** A path that is not carried itself may lie in a folder that was supplied whole. */
function placeOf(path: string, places: ReadonlyMap<string, string>): string | undefined {
  if (places.has(path) || path === '/') return places.get(path);
  const above = placeOf(dirname(path), places);
  return above && join(above, relative(dirname(path), path));
}

/** Returns where it now is. A supplied folder stays where it was put. */
function restore(saved: SavedCluster, path: string, file: CarriedFile, place: string): string {
  const supplied = file.withheld || file.sha256 ? findAttachment(saved, path, file) : undefined;
  if (supplied !== undefined && statSync(supplied).isDirectory()) return supplied;
  mkdirSync(file.folder ? place : dirname(place), { recursive: true });
  if (supplied !== undefined) copyFileSync(supplied, place);
  else if (!file.folder) writeFileSync(place, filledIn(file.text ?? ''));
  chmodSync(place, file.folder ? '755' : (file.mode ?? '644'));
  return place;
}

function filledIn(text: string): string {
  return withSecrets(text, (name) => process.env[name]);
}
