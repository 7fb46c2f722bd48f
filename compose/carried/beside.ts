/** The files of a cluster that a finding names but does not hold. */
import { hash } from 'node:crypto';
import { constants, copyFileSync, existsSync, mkdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { CarriedFile } from '../../model/records/carried-cluster.ts';
import type { Packed } from './pack.ts';
import type { SavedCluster } from './site.ts';

const REASONS = {
  secret: 'a secret',
  'too-large': 'too large to carry',
  unreadable: 'which could not be read',
};

/** A digest in the name lets the findings of many runs share a folder. */
function pathIn(beside: string, path: string, { sha256 }: CarriedFile): string {
  if (sha256 !== undefined) return join(beside, `${sha256.slice(0, 12)}-${basename(path)}`);
  return join(beside, path === '.' ? 'project' : resolve('/', path));
}

/** A file that has gone since the run began is left out, and a replay then asks for it. */
export function copyBeside({ cluster, beside }: Pick<Packed, 'cluster' | 'beside'>, folder: string): void {
  for (const [path, file] of Object.entries(cluster.files)) {
    const [source, copy] = [beside.get(file.sha256 ?? ''), pathIn(folder, path, file)];
    if (source === undefined || !existsSync(source) || existsSync(copy)) continue;
    mkdirSync(dirname(copy), { recursive: true });
    copyFileSync(source, `${copy}.part`, constants.COPYFILE_FICLONE);
    renameSync(`${copy}.part`, copy);
  }
}

/** Only a digest can vouch for a file that is still in its old place. */
export function findSupplied(
  { cluster, beside }: SavedCluster,
  path: string,
  file: CarriedFile,
): string | undefined {
  const supplied = resolve(pathIn(beside, path, file));
  if (file.sha256 === undefined) return existsSync(supplied) ? supplied : undefined;
  return [supplied, resolve(cluster.folder, path)].find(
    (each) =>
      existsSync(each) && statSync(each).isFile() && hash('sha256', readFileSync(each)) === file.sha256,
  );
}

/** Each with how to supply it. */
export function findMissing(saved: SavedCluster): string[] {
  return Object.entries(saved.cluster.files).flatMap(([path, file]) => {
    const what = file.withheld ? REASONS[file.withheld] : file.sha256 && `with the SHA-256 ${file.sha256}`;
    if (what === undefined || findSupplied(saved, path, file) !== undefined) return [];
    return `${path}, ${what}: put it at ${pathIn(saved.beside, path, file)}`;
  });
}
