// The files that `explore` reads, as people and their tools save them.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { encodeAttributes } from '../../support/bgp-wire.ts';
import { counted, uints } from '../../../codecs/bgp/fields.ts';
import { expand } from '../../../explore/files/configuration.ts';
import { readGrants } from '../../../explore/files/grants.ts';
import { readTable } from '../../../explore/files/table.ts';
import { formatPattern } from '../../../explore/symbolic/prefixes/patterns.ts';
import type { RoutingTable } from '../../../explore/table.ts';
import { FAMILIES, formatPath, formatPrefix, pathOf } from '../../../model/bgp.ts';
import { folderWith } from '../../support/files.ts';

function grants(text: string | Buffer) {
  return readGrants('list', Buffer.from(text)).map(({ pattern, origin }) =>
    [formatPattern(pattern), origin].join(' ').trim(),
  );
}

function lines(table: RoutingTable) {
  return FAMILIES.flatMap((family) => table.entries(family))
    .flatMap(({ routes }) => routes)
    .map(({ prefix, attributes }) => `${formatPrefix(prefix)} ${formatPath(attributes.path)}`.trim());
}

const TWO = ['203.99.0.0/18{18,24}', '2001:db8::/32+'];

test.each([
  ['bgpq4 -b', 'NN = [\n    203.99.0.0/18{18,24},\n    2001:db8::/32+\n];\n'],
  ['a definition on one line', 'define AS_CUSTOMER = [ 203.99.0.0/18 { 18, 24 }, 2001:DB8::/32+ ];'],
  ['comments', '# theirs\n203.99.0.0/18{18,24} # since 2008\n/* not\n10.0.0.0/8 */\n\n2001:db8::/32+'],
  ['a spreadsheet', '\ufeffprefix,origin AS\r\n"203.99.0.0/18{18,24}",\r\n2001:db8::/32+,\r\n,\r\n'],
  ['UTF-16', Buffer.from('\ufeff203.99.0.0/18{18,24}\r\n2001:db8::/32+\r\n', 'utf16le')],
])('a list of prefixes: %s', (_, text) => {
  expect(grants(text)).toEqual(TWO);
});

test('a pattern may have an origin, and an empty set grants nothing', () => {
  expect(grants('10.0.0.0/8- AS64500\n10.0.0.0/9\t1;')).toEqual(['10.0.0.0/8{0,8} 64500', '10.0.0.0/9 1']);
  expect(grants('NN = [];\n')).toEqual([]);
});

test.each([
  ['10.0.0.1/8', 'has bits set after its length: did you mean 10.0.0.0/8?'],
  ['10.0.0.0/33', 'is longer than 32 bits'],
  ['10.0.0.0', 'is not a prefix'],
  ['10.0.0.0/8{24,16}', 'is not a range of lengths'],
  ['10.0.0.0/8{16,24', 'is not a range of lengths'],
  ['10.0.0.0/8 17 557', 'give each origin a line of its own'],
  ['10.0.0.0/8,#REF!', 'is not an AS number'],
  ['10.0.0.0/8 le 24', '"le" is not an AS number'],
  ['10.0.0.0/8 4294967296', 'is not an AS number'],
])('%s is refused, with its line', (line, cause) => {
  for (const part of ['list:2: ', cause]) expect(() => grants(`# first\n${line}`)).toThrow(part);
});

test('a table in text is sorted, and may have AS_SETs and routes of its own', () => {
  const text = 'prefix;path\n2001:db8::/32 AS1 AS2\n10.0.0.0/9;1 {2,3}\n10.0.0.0/8\n';
  expect(lines(readTable('table', Buffer.from(text)))).toEqual([
    '10.0.0.0/8',
    '10.0.0.0/9 1 {2 3}',
    '2001:db8::/32 1 2',
  ]);
});

const record = (type: number, subtype: number, ...body: Buffer[]) =>
  Buffer.concat([uints(4, 0), uints(2, type, subtype), counted(4, ...body)]);
const RIB = record(
  13,
  2,
  ...[uints(4, 0), uints(1, 8, 10), uints(2, 1, 0), uints(4, 0)],
  counted(2, encodeAttributes({ origin: 'igp', path: pathOf([1, 70000]) })),
);

test('an MRT dump may be compressed, and one that is cut short or holds messages is refused', () => {
  expect(lines(readTable(join(folderWith({ 'rib.gz': gzipSync(RIB) }), 'rib.gz')))).toEqual([
    '10.0.0.0/8 1 70000',
  ]);
  expect(() => readTable('rib', Buffer.concat([RIB, RIB.subarray(0, -1)]))).toThrow(
    `rib: the MRT record at byte ${RIB.length} is cut short`,
  );
  expect(() => readTable('rib', record(16, 4))).toThrow('is not part of a table dump');
});

test('the old TABLE_DUMP has two-byte AS numbers', () => {
  const path = Buffer.concat([uints(1, 0x40, 2, 6, 2, 2), uints(2, 1, 2)]);
  const entry = record(
    12,
    1,
    uints(4, 0, 0x0a00_0000),
    uints(1, 8, 1),
    uints(4, 0, 0),
    uints(2, 1),
    counted(2, path),
  );
  expect(lines(readTable('rib', entry))).toEqual(['10.0.0.0/8 1 2']);
});

test.for([
  ['*.conf', ['B.conf', 'a.conf', 'link.conf', '{a,b}.conf']],
  ['.*.conf', ['.hidden.conf']],
  ['[!a]*.conf', ['B.conf', 'link.conf', '{a,b}.conf']],
  ['{a,b}.con?', ['{a,b}.conf']],
  ['**/*.conf', ['folder.conf/inner.conf', 'to-folder.conf/inner.conf']],
  ['absent.conf', ['absent.conf']],
] as const)('an include of %s finds the files that BIRD finds', ([pattern, expected]) => {
  const names = ['a.conf', 'B.conf', '.hidden.conf', '{a,b}.conf', 'folder.conf/inner.conf'];
  const folder = folderWith(Object.fromEntries(names.map((name) => [name, ''])));
  const links = { 'link.conf': 'a.conf', 'to-folder.conf': 'folder.conf', 'broken.conf': 'nothing' };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  expect(expand(join(folder, pattern))).toEqual(expected.map((name) => join(folder, name)));
});
