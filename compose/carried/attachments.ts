/** The files of a cluster that a finding names but does not hold. */
import { hash } from 'node:crypto';
import {
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { CarriedFile } from '../../model/records/carried-cluster.ts';
import type { Packed } from './pack.ts';
import type { SavedCluster } from './source.ts';

const REASONS = {
  secret: 'a secret',
  'too-large': 'too large to carry',
  unreadable: 'which could not be read',
};

/** A digest in the name lets the findings of many runs share a folder. */
function pathIn(attachments: string, path: string, { sha256 }: CarriedFile): string {
  if (sha256 !== undefined) return join(attachments, `${sha256.slice(0, 12)}-${basename(path)}`);
  return join(attachments, path === '.' ? 'project' : resolve('/', path));
}

/** A file that has gone since the run began is left out, and a replay then asks for it. */
export function copyAttachments(
  { cluster, attachments }: Pick<Packed, 'cluster' | 'attachments'>,
  folder: string,
): void {
  for (const [path, file] of Object.entries(cluster.files)) {
    const [source, copy] = [attachments.get(file.sha256 ?? ''), pathIn(folder, path, file)];
    if (source === undefined || (typeof source === 'string' && !existsSync(source)) || existsSync(copy)) {
      continue;
    }
    mkdirSync(dirname(copy), { recursive: true });
    if (typeof source === 'string') copyFileSync(source, `${copy}.part`, constants.COPYFILE_FICLONE);
    else writeFileSync(`${copy}.part`, source);
    renameSync(`${copy}.part`, copy);
  }
}

/** Where the file is now. One at its old path counts only if its digest matches. */
export function findAttachment(
  { cluster, attachments }: SavedCluster,
  path: string,
  file: CarriedFile,
): string | undefined {
  const supplied = resolve(pathIn(attachments, path, file));
  if (file.sha256 === undefined) return existsSync(supplied) ? supplied : undefined;
  return [supplied, resolve(cluster.folder, path)].find(
    (each) =>
      existsSync(each) && statSync(each).isFile() && hash('sha256', readFileSync(each)) === file.sha256,
  );
}

/** The files that cannot be found, each with where to put it. */
export function findMissing(saved: SavedCluster): string[] {
  return Object.entries(saved.cluster.files).flatMap(([path, file]) => {
    const what = file.withheld ? REASONS[file.withheld] : file.sha256 && `with the SHA-256 ${file.sha256}`;
    if (what === undefined || findAttachment(saved, path, file) !== undefined) return [];
    return `${path}, ${what}: put it at ${pathIn(saved.attachments, path, file)}`;
  });
}
