import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonLines, ROOT } from './files.ts';

export const DCF_CAPTURES = join(ROOT, 'test/fixtures/dcf');

/** The greeting and the two health checks are no messages. */
const FIRST_MESSAGE_COMMAND = 3;

export function dcfCapture(name: string) {
  const lines = readJsonLines(DCF_CAPTURES, `${name}.jsonl`);
  return {
    name,
    dialer: readFileSync(join(DCF_CAPTURES, `${name}.dialer.bin`)),
    listener: readFileSync(join(DCF_CAPTURES, `${name}.acceptor.bin`)),
    expected: lines.filter(({ kind, cmd }) => kind === 'message' && cmd >= FIRST_MESSAGE_COMMAND),
  };
}

export function dcfCaptures(folder = '') {
  return readdirSync(DCF_CAPTURES, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.startsWith(folder) && file.endsWith('.dialer.bin'))
    .sort()
    .map((file) => dcfCapture(file.replace('.dialer.bin', '')));
}
