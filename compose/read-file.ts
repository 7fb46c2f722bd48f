import { readFileSync, statSync } from 'node:fs';
import { codeOf, InputError, messageOf } from '../model/errors.ts';
import { YamlFile } from '../model/parsing/yaml-file.ts';

const LARGEST_FILE_BYTES = 8 * 1024 * 1024;

const CAUSES = new Map<unknown, string>([
  ['ENOENT', 'no such file'],
  ['EISDIR', 'is a folder, not a file'],
  ['EACCES', 'permission denied'],
]);

export function unreadable(path: string, error: unknown): InputError {
  return new InputError(`${path}: ${CAUSES.get(codeOf(error)) ?? messageOf(error)}`);
}

export function encodingOf(firstBytes: Buffer): string {
  return { fffe: 'utf-16le', feff: 'utf-16be' }[firstBytes.toString('hex', 0, 2)] ?? 'utf-8';
}

/** Reads a file that a person wrote, in UTF-8 or (as Windows tools save it) UTF-16, with any line endings. */
export function readUserFile(path: string): string {
  try {
    if (statSync(path).size > LARGEST_FILE_BYTES) throw new Error('is larger than the limit of 8 MiB');
    const bytes = readFileSync(path);
    return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw unreadable(path, error);
  }
}

export function readYamlFile(path: string): YamlFile {
  return new YamlFile(path, readUserFile(path));
}
