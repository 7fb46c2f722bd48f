/** Writes a carried cluster's files into a scratch folder, each at its old path below that. */
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import type { CarriedFile } from '../../model/records/carried-cluster.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { isWithin } from '../../runtime/data/bind-copies.ts';
import { inputsOf } from '../file/inputs.ts';
import { Workspace } from '../../runtime/host/workspace.ts';
import { findSupplied } from './beside.ts';
import { escapeRegExp, withSecrets } from './secrets.ts';
import type { SavedCluster, Site } from './site.ts';

const MOST_PASSES = 10;

/** For the commands that end between opening a finding and running it. */
const toRemove = new Set<string>();

export function unpack(saved: SavedCluster, variables: Site['variables']): Omit<Site, 'secrets'> {
  const { cluster } = saved;
  const workspace = new Workspace({ out: resolve(saved.file), runtime: 'local' });
  const remove = removerOf(workspace.path());
  const root = workspace.path('root');
  // Resolved from "/" first, no number of ".." leads out of the root. Nor does a link, as none is made.
  const oldPath = (path: string): string => resolve('/', cluster.folder, path);
  const places = new Map<string, string>();
  const beside = new Map<string, string>();
  for (const [path, file] of Object.entries(cluster.files)) {
    try {
      const place = restore(saved, path, file, join(root, oldPath(path)));
      places.set(oldPath(path), place);
      if (file.sha256 !== undefined) beside.set(file.sha256, place);
    } catch (error) {
      remove();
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
  return {
    composeFiles,
    variables: here,
    unpacked: {
      cluster,
      places: [root, resolve(saved.beside)],
      beside,
      fixed: ['PWD', 'HOME'],
      relocate,
      remove,
    },
  };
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
    const strays = [...inputs.written].filter(([, path]) => !isWithin(root, path) && relocate(path) !== path);
    if (strays.length === 0) return;
    for (const file of [...inputs.composeFiles.keys()].filter((path) => isWithin(root, path))) {
      const text = strays.reduce(
        (before, [written, path]) =>
          before.replace(new RegExp(`(?<![\\w./:-])${escapeRegExp(written)}(?![\\w./-])`, 'g'), () =>
            relocate(path),
          ),
        readFileSync(file, 'utf8'),
      );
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
  const supplied = file.withheld || file.sha256 ? findSupplied(saved, path, file) : undefined;
  if (supplied !== undefined && statSync(supplied).isDirectory()) return supplied;
  mkdirSync(file.folder ? place : dirname(place), { recursive: true });
  if (supplied !== undefined) copyFileSync(supplied, place);
  else if (!file.folder) {
    writeFileSync(place, filledIn(file.text ?? ''));
  }
  chmodSync(place, file.folder ? '755' : (file.mode ?? '644'));
  return place;
}

function filledIn(text: string): string {
  return withSecrets(text, (name) => process.env[name]);
}

function removerOf(folder: string): () => void {
  if (toRemove.size === 0) process.once('exit', removeAll);
  toRemove.add(folder);
  return () => {
    rmSync(folder, { recursive: true, force: true });
    toRemove.delete(folder);
    if (toRemove.size === 0) process.off('exit', removeAll);
  };
}

function removeAll(): void {
  for (const folder of toRemove) rmSync(folder, { recursive: true, force: true });
}
