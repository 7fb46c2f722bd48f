import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readUserFile } from '../../../compose/read-file.ts';
import { folderWith } from '../../support/files.ts';

const TEXT = 'name: été 🙂\nservices: {}\n';
const FROM_WINDOWS = `\ufeff${TEXT.replaceAll('\n', '\r\n')}`;

test.for([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a byte order mark and CRLF', Buffer.from(FROM_WINDOWS)],
  ['UTF-16, little-endian', Buffer.from(FROM_WINDOWS, 'utf16le')],
  ['UTF-16, big-endian', Buffer.from(FROM_WINDOWS, 'utf16le').swap16()],
])('a file in %s gives the same text', ([, bytes]) => {
  expect(readUserFile(join(folderWith({ file: bytes }), 'file'))).toBe(TEXT);
});
