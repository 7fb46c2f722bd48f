/** What the model of a disk keeps at a power cut: single cases, and then rules that hold for any operations. */
import { expect, test } from 'vitest';
import { Random } from '../../../../model/random.ts';
import { ModelDisk, randomOperations, type Operation, type Tree } from '../../../support/file-operations.ts';

/** Reads lines such as `write /a 0 text`. */
function parse(script: string): Operation[] {
  return script.split('; ').map((line) => {
    const [kind, named, argument, text = ''] = line.split(' ');
    const [path, number] = [named === '/' ? '' : named, Number(argument)];
    return { kind, path, to: argument, size: number, offset: number, bytes: Buffer.from(text) } as Operation;
  });
}

function textOf(tree: Tree) {
  return Object.fromEntries(Object.entries(tree).map(([path, bytes]) => [path, bytes && String(bytes)]));
}

const OLD = 'create /a; write /a 0 old; fsync /a';

test.for([
  ['a file that nothing synced is gone', 'create /a; write /a 0 new', {}, 3],
  ['a synced folder keeps the name but not the bytes', 'create /a; write /a 0 new; fsync /', { '/a': '' }, 3],
  [
    'the sync of a new file takes earlier names along',
    'mkdir /d; create /b; create /d/a; write /d/a 0 new; fdatasync /d/a',
    { '/d': null, '/b': '', '/d/a': 'new' },
    0,
  ],
  ['later writes are undone', `${OLD}; write /a 1 newer`, { '/a': 'old' }, 5],
  ['a rename needs a sync', `${OLD}; rename /a /b`, { '/a': 'old' }, 0],
  [
    'fdatasync in place gives it none',
    `${OLD}; rename /a /b; write /b 0 new; fdatasync /b`,
    { '/a': 'new' },
    0,
  ],
  ['an unlink is undone', `${OLD}; unlink /a`, { '/a': 'old' }, 0],
  ['so is a truncation', `${OLD}; truncate /a 1; write /a 1 x`, { '/a': 'old' }, 1],
  ['unless the journal was committed', `${OLD}; truncate /a 1; write /a 1 x; fsync /`, { '/a': 'o' }, 1],
  ['allocated room stays empty', 'create /a; fallocate /a 2; fsync /a; write /a 0 x', { '/a': '\0\0' }, 1],
  [
    'a hard link shares a sync',
    `${OLD}; link /a /b; write /a 0 new; fsync /b`,
    { '/a': 'new', '/b': 'new' },
    0,
  ],
  ['a replacement is whole', `${OLD}; create /b; write /b 0 new; rename /b /a; fsync /`, { '/a': 'new' }, 0],
  ['or did not happen', `${OLD}; create /b; write /b 0 new; rename /b /a`, { '/a': 'old' }, 3],
] as const)('%s', ([, script, left, lostBytes]) => {
  const model = new ModelDisk(parse(script));
  expect([model.disk.cutPower(), textOf(model.tree())]).toEqual([lostBytes, left]);
});

test.for([
  [1, ''],
  [6, ''],
  [7, 'new'],
] as const)('after %i ticks the kernel has written %j by itself', ([ticks, text]) => {
  const model = new ModelDisk(parse('create /a; write /a 0 new'));
  for (let tick = 0; tick < ticks; tick++) model.disk.tick();
  model.disk.cutPower();
  expect(textOf(model.tree())).toEqual({ '/a': text });
});

test('a partial loss keeps, drops and tears blocks, and only at sectors', () => {
  const script = `create /a; write /a 0 ${'o'.repeat(4096)}; fsync /a; write /a 0 ${'n'.repeat(4096)}`;
  const kept = new Set<number>();
  for (let seed = 0; seed < 200; seed++) {
    const model = new ModelDisk(parse(script));
    const keptBytes = 4096 - model.disk.cutPower(new Random(seed));
    expect(textOf(model.tree())).toEqual({ '/a': 'n'.repeat(keptBytes).padEnd(4096, 'o') });
    kept.add(keptBytes / 512);
  }
  expect([...kept].sort()).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8]);
});

/** What readers saw after each operation: which inode each path named, and each inode's bytes. */
function statesOf(model: ModelDisk, operations: readonly Operation[]) {
  const look = () => {
    const entries = Object.entries(model.tree()).map(([path, bytes]) => ({
      path,
      bytes,
      id: model.inode(path).id,
    }));
    const names = entries.map(({ path, id }) => `${path}=${id}`).sort();
    return { names: names.join(), bytesById: new Map(entries.map(({ id, bytes }) => [id, bytes])) };
  };
  const states = [{ ...look(), synced: undefined as number | undefined }];
  for (const operation of operations) {
    model.apply(operation);
    states.push({
      ...look(),
      synced: operation.kind.endsWith('sync') ? model.inode(operation.path).id : undefined,
    });
  }
  return { states, look };
}

test.for(['all', 'some'])('a loss of %s leaves only what was there since the last sync', (loses) => {
  for (let seed = 0; seed < 300; seed++) {
    const model = new ModelDisk();
    const { states, look } = statesOf(model, randomOperations(seed, 5 + (seed % 40)));
    model.disk.cutPower(loses === 'some' ? new Random(seed) : undefined);
    const left = look();
    const since = (isSync: (state: (typeof states)[0]) => boolean) =>
      states.slice(Math.max(0, states.findLastIndex(isSync)));

    const sinceFolderSync = since(({ synced, bytesById }) => synced !== undefined && !bytesById.get(synced));
    expect(
      sinceFolderSync.map(({ names }) => names),
      `seed ${seed}`,
    ).toContain(left.names);
    for (const [id, bytes] of left.bytesById) {
      if (!bytes) continue;
      const versions = since(({ synced }) => synced === id).flatMap(
        ({ bytesById }) => bytesById.get(id) ?? [],
      );
      const isKnown = (byte: number, at: number) => versions.some((version) => (version[at] ?? 0) === byte);
      expect(bytes.every(isKnown), `seed ${seed}`).toBe(true);
      expect(bytes.length, `seed ${seed}`).toBeGreaterThanOrEqual(
        Math.min(...versions.map(({ length }) => length)),
      );
    }
    expect([model.disk.cutPower(), look().names], `seed ${seed}`).toEqual([0, left.names]);
  }
});
