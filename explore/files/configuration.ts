/** Reads a BIRD configuration and its includes, once BIRD itself has accepted them. */
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, isAbsolute, sep } from 'node:path';
import { globSync } from 'glob';
import { execute, ProgramFailed } from '../../runtime/host/programs.ts';
import { unreadable } from '../../compose/read-file.ts';
import { InputError } from '../../model/errors.ts';
import { requireBird } from '../bird-program.ts';
import { parseConfiguration } from '../config/parse.ts';
import { tokenise, type ConfigurationFile } from '../config/tokens.ts';
import { Router } from '../router.ts';

export async function readRouter(path: string, signal?: AbortSignal): Promise<Router> {
  const main = readSource(path);
  try {
    // With -p, BIRD only parses: it opens no socket and no log.
    await execute(requireBird(), ['-p', '-c', path], { signal });
  } catch (error) {
    if (!(error instanceof ProgramFailed)) throw error;
    throw new InputError(`BIRD rejects the configuration: ${error.stderr}${hintFor(error.stderr)}`);
  }
  const tokens = tokenise(main, (pattern, from) =>
    expand(isAbsolute(pattern) ? pattern : `${dirname(from)}${sep}${pattern}`).map(readSource),
  );
  return new Router(parseConfiguration(tokens));
}

function hintFor(complaint: string): string {
  return complaint.includes('Unknown character')
    ? '\nBIRD takes neither Windows line endings (CRLF) nor a byte order mark, and only ASCII outside comments and strings.'
    : '';
}

/** BIRD reads bytes, and the clone must get the same ones. */
export function readSource(path: string): ConfigurationFile {
  try {
    const stats = statSync(path);
    if (stats.isFIFO()) throw new Error('is a pipe, but BIRD must read it too');
    return { path: path.replace(/^\.\//, ''), text: readFileSync(path, 'latin1') };
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** As glob(3) does for BIRD: sorted, without hidden files unless they are asked for, and without folders. */
export function expand(pattern: string): string[] {
  if (!/[*?[]/.test(pattern)) return [pattern];
  const asInC = { nobrace: true, noext: true, noglobstar: true };
  return globSync(pattern, { ...asInC, nodir: true, follow: true })
    .filter(existsSync)
    .sort();
}
