/** Every file and folder that a project needs, with the text of those that are fit to go into a finding. */
import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { isWithin } from '../../deployment/paths.ts';
import { attempt } from '../../model/errors.ts';
import { assignmentsIn } from '../file/env-file.ts';
import type { Inputs } from '../file/inputs.ts';
import { chosenEnvFiles } from '../file/layers.ts';
import { bundleOf, type Bundle } from '../plugin-file.ts';
import type { Project } from '../project.ts';
import { readUserFile } from '../read-file.ts';
import { isSecretFile, withoutUnusedDefaults } from '../secrets/search.ts';
import { hostPathsOf, passwordFilesOf } from './host-paths.ts';
import { isSystemPath, listingOf, type Entry } from './listing.ts';

/** A finding is for people to read. Larger files are attached to it. */
const LARGEST_TEXT_BYTES = 64 * 1024;
const MOST_TEXT_BYTES = 1024 * 1024;

export interface Item extends Entry {
  readonly text?: string;
  /** Carried in place of a plug-in that imports other files. */
  readonly bundle?: Bundle;
}

export function itemsOf(project: Project, inputs: Inputs): Item[] {
  const mounted = mountedItems(project);
  const secret = mounted.filter(({ withheld }) => withheld === 'secret');
  const sources = sourceItems(inputs, mounted).filter(
    ({ path }) => inputs.composeFiles.has(path) || !secret.some((item) => item.path === path),
  );
  const all = [...sources, ...mounted];
  return all.filter((item) => item === all.find(({ path }) => path === item.path));
}

/** A running cluster may remove a file from its folder at any time. */
export function bytesOf(path: string): Buffer | undefined {
  return attempt(() => readFileSync(path));
}

function sourceItems(
  { composeFiles, envFiles, variableFiles, names, variables }: Inputs,
  mounted: readonly Item[],
): Item[] {
  const item = (path: string, text = readUserFile(path)): Item => ({ path, stats: statSync(path), text });
  // A `.env` often serves other programs too, so unless a service mounts it, only the lines that Compose reads are kept.
  const trimmed = (path: string): Item => {
    const read = assignmentsIn(readUserFile(path)).filter(({ name }) => names.has(name));
    const isMounted = mounted.some((other) => other.path === path);
    return isMounted ? item(path) : item(path, read.map(({ text }) => text).join(''));
  };
  return [
    ...[...composeFiles.keys()].map((path) =>
      item(path, withoutUnusedDefaults(readUserFile(path), variables)),
    ),
    ...[...envFiles].map((path) => item(path)),
    ...[...variableFiles].filter((path) => !chosenEnvFiles(process.env)?.includes(path)).map(trimmed),
  ];
}

function mountedItems(project: Project): Item[] {
  const hostPaths = hostPathsOf(project).filter(
    ({ path }) => isWithin(project.folder, path) || !isSystemPath(path),
  );
  const secretPaths = [
    ...hostPaths.filter(({ kind }) => kind === 'secret').map(({ path }) => path),
    ...passwordFilesOf(project),
  ];
  const pluginPath = hostPaths.find(({ kind }) => kind === 'plugin')?.path;
  let room = MOST_TEXT_BYTES;
  return [...new Set(hostPaths.map(({ path }) => path))].flatMap(listingOf).map((entry): Item => {
    const { path, stats, withheld } = entry;
    if (withheld || stats.isDirectory()) return entry;
    const bundle = path === pluginPath ? bundleOf(path) : undefined;
    if (bundle && isSecretFile(path, bundle.ownText)) return { ...entry, withheld: 'secret' };
    if (bundle) {
      return { ...entry, bundle, text: bundle.text.length <= LARGEST_TEXT_BYTES ? bundle.text : undefined };
    }
    const bytes = stats.size <= LARGEST_TEXT_BYTES ? bytesOf(path) : undefined;
    const text = bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined;
    if (secretPaths.some((secret) => isWithin(secret, path)) || isSecretFile(path, text ?? '')) {
      return { ...entry, text, withheld: 'secret' };
    }
    room -= text?.length ?? 0;
    return room >= 0 ? { ...entry, text } : entry;
  });
}
