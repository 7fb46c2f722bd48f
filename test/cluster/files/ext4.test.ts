/**
 * Holds the model against the kernel. The same operations run on both, a copy of the mounted image stands for the disk
 * at a power cut, and mounting that copy replays its journal.
 */
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ModelDisk, randomOperations, type Operation, type Tree } from '../../support/file-operations.ts';
import { folderWith } from '../../support/files.ts';
import { needLoopDevices } from '../../support/needs.ts';

const SEEDS = Number(process.env.EXT4_SEEDS ?? 25);

function run(program: string, ...args: string[]) {
  execFileSync(program, args, { stdio: 'pipe' });
}

function withMounted<Result>(image: string, use: (root: string) => Result) {
  const root = `${image}.mount`;
  fs.mkdirSync(root, { recursive: true });
  // No timer commits the journal meanwhile.
  run('mount', '-n', '-o', 'loop,commit=600,noatime', image, root);
  try {
    return use(root);
  } finally {
    run('umount', '-n', root);
    // Another test's namespace may have a copy of the mount, so the next image must be another file.
    fs.rmSync(image);
  }
}

/** Files stay open, as in the model, since closing one can flush it. */
function apply(operation: Operation, root: string, opened: number[]) {
  const path = root + operation.path;
  const open = (flags: string) => opened[opened.push(fs.openSync(path, flags)) - 1];
  switch (operation.kind) {
    case 'create':
      return open('wx');
    case 'mkdir':
    case 'unlink':
      return fs[`${operation.kind}Sync`](path);
    case 'rename':
    case 'link':
      return fs[`${operation.kind}Sync`](path, root + operation.to);
    case 'write':
      fs.writeSync(open('r+'), operation.bytes, 0, operation.bytes.length, operation.offset);
      // A write changes the file's time only if the kernel's coarse clock has moved on.
      return fs.utimesSync(path, new Date(), new Date());
    case 'truncate':
      return fs.ftruncateSync(open('r+'), operation.size);
    case 'fallocate':
      return run('fallocate', '--length', String(operation.size), path);
    default:
      return fs[`${operation.kind}Sync`](open('r'));
  }
}

function treeIn(root: string): Tree {
  const names = fs.readdirSync(root, { recursive: true }).filter((name) => name !== 'lost+found');
  const read = (path: string) => (fs.statSync(path).isFile() ? fs.readFileSync(path) : null);
  return Object.fromEntries(names.map((name) => [`/${name}`, read(join(root, name))]));
}

/** Runs of equal bytes, which tell the writes apart. */
function described(tree: Tree) {
  const runsOf = (bytes: Buffer) =>
    [...bytes.toString('latin1').matchAll(/(.)\1*/gs)].map(([run]) => `${run.length}×${run.charCodeAt(0)}`);
  return Object.entries(tree)
    .map(([path, bytes]) => `${path}: ${bytes ? runsOf(bytes).join(' ') : 'folder'}`)
    .sort();
}

function operationsOf(seed: number) {
  const model = new ModelDisk();
  return randomOperations(seed, 10 + (seed % 40)).flatMap((operation): Operation[] => {
    const { kind, path } = operation;
    const isReplacing = kind === 'rename' && operation.to in model.tree();
    model.apply(operation);
    // Replacing a file starts writing it in the background, which would race with our copy.
    if (isReplacing) return [{ kind: 'fsync', path }, operation];
    if (kind !== 'fallocate') return [operation];
    // The program syncs what it has allocated.
    return operation.size > 0 ? [operation, { kind: 'fsync', path }] : [];
  });
}

test('a total loss leaves what ext4 has on its disk', (context) => {
  needLoopDevices(context);
  const folder = folderWith();
  const [empty, image, copy] = ['empty', 'image', 'copy'].map((name) => join(folder, name));
  run('mkfs.ext4', '-q', '-b', '4096', '-E', 'lazy_itable_init=0,lazy_journal_init=0', empty, '16M');
  for (let seed = 0; seed < SEEDS; seed++) {
    const operations = operationsOf(seed);
    run('cp', '--sparse=always', empty, image);
    withMounted(image, (root) => {
      const opened: number[] = [];
      try {
        for (const operation of operations) apply(operation, root, opened);
        run('cp', '--sparse=always', image, copy);
      } finally {
        for (const file of opened) fs.closeSync(file);
      }
    });
    const model = new ModelDisk(operations);
    model.disk.cutPower();
    const [modelled, real] = [model.tree(), withMounted(copy, treeIn)];
    // ext4 may have put a file's new size on the disk ahead of its bytes, which then read as zeros.
    for (const [path, bytes] of Object.entries(modelled)) {
      const size = real[path]?.length ?? 0;
      if (bytes && size > bytes.length) modelled[path] = Buffer.concat([bytes], size);
    }
    expect(described(modelled), `seed ${seed}`).toEqual(described(real));
  }
});
