/** Which folders the file layer covers. */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { placesOf } from '../../../../runtime/files/places.ts';
import { realFolderOf } from '../../../../runtime/files/server/real-folder.ts';
import { folderWith } from '../../../support/files.ts';

/** Mounts are written as in a Compose file. */
function member(name: string, written: readonly string[]) {
  const mounts = written.map((each) => {
    const [source, target, mode] = each.split(':');
    return { type: source.startsWith('/') ? 'bind' : 'volume', source, target, isReadOnly: mode === 'ro' };
  });
  return { name, service: { mounts }, launch: {} };
}

test.for([
  [
    'each own mount, also one inside another',
    ['a:/data', 'b:/data/wal', 'c:/etc/keys:ro'],
    [],
    [],
    ['/data', '/data/wal'],
  ],
  ['a named folder once', ['a:/data'], [], ['/data/raft', 'own', 'own/wal'], ['/data', '/work/own']],
  ['only its own part of a shared mount', ['/nowhere:/all'], ['/nowhere/n2:/data'], ['/all/n1'], ['/all/n1']],
  ['a mount that others only read', ['a:/data'], ['a:/first:ro'], [], ['/data']],
] as const)('it covers %s', ([, own, others, named, covered]) => {
  const members = [member('n1', own), member('n2', others)];
  const places = placesOf(members[0], members, { dataFolders: () => named }, '/work');
  expect(places.map(({ target }) => target)).toEqual(covered);
});

test('it makes a missing folder, and follows no link', () => {
  const source = folderWith();
  symlinkSync(folderWith(), join(source, 'link'));
  const find = (path: string) => realFolderOf({ node: 'n1', target: `/all/${path}`, source, path });
  expect(find('new/n1')).toBe(join(source, 'new/n1'));
  expect(() => find('link/n1')).toThrow(/link.*mount a volume at \/all\/link\/n1/);
});
