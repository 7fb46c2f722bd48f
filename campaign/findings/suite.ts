/** A folder of findings as a regression suite. */
import { existsSync, readdirSync, statSync, type Dirent } from 'node:fs';
import { join } from 'node:path';
import { readUserFile, unreadable } from '../../compose/read-file.ts';
import { ATTACHMENTS_FOLDER } from '../../model/records/carried-cluster.ts';
import { InputError } from '../../model/errors.ts';
import type { Verdict } from '../../model/records/finding.ts';
import { byName } from '../../model/parsing/names.ts';

const YAML_ENDING = /\.ya?ml$/i;

/** A Compose file or an override has one of these at its top level. */
const COMPOSE_KEY = /^["']?(services|include|x-conan)["']?\s*:/m;

export function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}

/** The sequence files in a folder and below it, in the order of their names. */
export function findingsIn(folder: string): string[] {
  const files = search(folder);
  if (files.length === 0) throw new InputError(`${folder}: holds no finding or sequence file (*.yml)`);
  return files;
}

function search(folder: string): string[] {
  // A run folder has each finding once in findings/, and again in every round that hit it.
  const isOfRun = ['result.json', 'rounds.jsonl'].some((name) => existsSync(join(folder, name)));
  return entriesOf(folder)
    .filter(({ name }) =>
      isOfRun ? name === 'findings' : !name.startsWith('.') && name !== ATTACHMENTS_FOLDER,
    )
    .sort((a, b) => byName(a.name, b.name))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return search(path);
      return YAML_ENDING.test(entry.name) && !COMPOSE_KEY.test(readUserFile(path)) ? [path] : [];
    });
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    throw unreadable(folder, error);
  }
}

/** A suite passes only if each of its files was judged. */
export function verdictOfAll(results: readonly { readonly verdict: Verdict }[]): Verdict {
  const worstFirst = ['fail', 'unknown'] as const;
  return worstFirst.find((worst) => results.some(({ verdict }) => verdict === worst)) ?? 'pass';
}
