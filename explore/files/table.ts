/** A routing table: an MRT dump, or lines of `PREFIX AS AS...`. */
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import type { AsPath, PathSegment, Route } from '../../model/bgp.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { RoutingTable } from '../table.ts';
import { parseLines, readAs, readBytes, readPrefix } from './lines.ts';
import { decodeTableDump, looksLikeMrt } from './mrt.ts';

export function readTable(path: string, bytes = readBytes(path)): RoutingTable {
  // Text in UTF-16 can look like an MRT header.
  if (getBOMEncoding(bytes) || !looksLikeMrt(bytes)) {
    return new RoutingTable(parseLines(path, bytes, readRoute));
  }
  try {
    return new RoutingTable(decodeTableDump(bytes));
  } catch (error) {
    throw new InputError(`${path}: ${messageOf(error)}`);
  }
}

function readRoute(line: string): Route[] {
  const [prefix = '', ...path] = line.match(/[{}]|[^\s,;|{}]+/g) ?? [];
  return [{ prefix: readPrefix(prefix), attributes: { origin: 'igp', path: readPath(path) } }];
}

function readPath(words: readonly string[]): AsPath {
  const segments: { kind: PathSegment['kind']; numbers: number[] }[] = [{ kind: 'sequence', numbers: [] }];
  for (const word of words) {
    const last = segments.at(-1);
    if (word === (last?.kind === 'set' ? '}' : '{')) {
      segments.push({ kind: word === '{' ? 'set' : 'sequence', numbers: [] });
    } else last?.numbers.push(readAs(word));
  }
  if (segments.at(-1)?.kind === 'set') throw new Error('an AS_SET lacks its closing brace');
  return segments.filter(({ numbers }) => numbers.length > 0);
}
