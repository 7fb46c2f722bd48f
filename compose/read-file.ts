import { readFileSync, statSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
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

/** The Encoding Standard's "decode": UTF-8, or UTF-16 after a byte order mark, as PowerShell saves it. Lines end in LF. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes).replace(/\r\n?/g, '\n');
}

export function readUserFile(path: string): string {
  try {
    if (statSync(path).size > LARGEST_FILE_BYTES) throw new Error('is larger than the limit of 8 MiB');
    return decodeText(readFileSync(path));
  } catch (error) {
    throw unreadable(path, error);
  }
}

export function readYamlFile(path: string): YamlFile {
  return new YamlFile(path, readUserFile(path));
}
