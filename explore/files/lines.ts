/** What the files of prefixes have in common, as people and spreadsheets save them. */
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { decodeText, unreadable } from '../../compose/read-file.ts';
import { ADDRESS_BITS, formatPrefix, parseAddress, prefixOf, type Prefix } from '../../model/bgp.ts';
import { InputError, messageOf } from '../../model/errors.ts';

const LARGEST_AS = 0xffff_ffff;
/** A spreadsheet's `#N/A` or `#REF!` is no comment: taken for one, it would drop an origin in silence. */
const COMMENT = /#(?!N\/A|[A-Z/0]+[!?]).*|\/\*[^]*?\*\//g;
const HEADER = /^\W*(prefix|pattern|network|route)[\w\s,;|"'()-]*$/i;

export function readBytes(path: string): Buffer {
  try {
    const bytes = readFileSync(path);
    if (bytes.toString('latin1', 0, 3) === 'BZh') {
      throw new Error('is compressed with bzip2: unpack it with bunzip2');
    }
    return bytes.toString('hex', 0, 2) === '1f8b' ? gunzipSync(bytes) : bytes;
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** Leaves out comments, blank lines and a row of column names. An error from `read` is given its line number. */
export function parseLines<Item>(path: string, bytes: Buffer, read: (line: string) => Item[]): Item[] {
  const bare = decodeText(bytes).replace(COMMENT, (comment) => comment.replace(/.+/g, ' '));
  return bare.split('\n').flatMap((line, index) => {
    try {
      return /^[\s,;"]*$/.test(line) || HEADER.test(line) ? [] : read(line.replaceAll('"', ' ').trim());
    } catch (error) {
      throw new InputError(`${path}:${index + 1}: ${messageOf(error)}`);
    }
  });
}

export function quoted(word: string): string {
  return `"${word.length > 60 ? `${word.slice(0, 60)}...` : word}"`;
}

export function readPrefix(word: string): Prefix {
  const [, addressText = '', length] = /^(.+)\/(\d{1,3})$/.exec(word) ?? [];
  const address = parseAddress(addressText);
  if (!address) throw new Error(`${quoted(word)} is not a prefix such as 192.0.2.0/24`);
  const bits = ADDRESS_BITS[address.family];
  if (Number(length) > bits) throw new Error(`${word} is longer than ${bits} bits`);
  const prefix = prefixOf(address, Number(length));
  if (prefix.address === address.address) return prefix;
  throw new Error(`${word} has bits set after its length: did you mean ${formatPrefix(prefix)}?`);
}

export function readAs(word: string): number {
  const number = Number(/^(?:AS)?(\d+)$/i.exec(word)?.[1]);
  if (number <= LARGEST_AS) return number;
  throw new Error(`${quoted(word)} is not an AS number from 0 to ${LARGEST_AS}`);
}
