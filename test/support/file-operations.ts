/** Random file operations, and the model of a disk that they run on. */
import { Random } from '../../model/random.ts';
import { Contents, type Store } from '../../runtime/files/model/contents.ts';
import { Disk } from '../../runtime/files/model/disk.ts';
import type { Inode } from '../../runtime/files/model/inode.ts';

export type Operation =
  | { kind: 'create' | 'mkdir' | 'unlink' | 'fsync' | 'fdatasync'; path: string }
  | { kind: 'rename' | 'link'; path: string; to: string }
  | { kind: 'truncate' | 'fallocate'; path: string; size: number }
  | { kind: 'write'; path: string; offset: number; bytes: Buffer };

/** A file's bytes, or null for a folder, by path. */
export type Tree = Record<string, Buffer | null>;

const PERMISSIONS = { mode: 0, uid: 0, gid: 0 };

function storeInMemory(): Store {
  let held = Buffer.alloc(0);
  const resize = (size: number) => void (held = Buffer.concat([held], size));
  return {
    read: (offset, length) => Buffer.concat([held.subarray(offset), Buffer.alloc(length)], length),
    write(offset, bytes) {
      resize(Math.max(held.length, offset + bytes.length));
      bytes.copy(held, offset);
    },
    resize,
    close: () => resize(0),
  };
}

export class ModelDisk {
  readonly disk = new Disk();
  readonly #root = this.disk.create(undefined, PERMISSIONS, { children: new Map() });

  constructor(operations: readonly Operation[] = []) {
    this.disk.syncAll();
    for (const operation of operations) this.apply(operation);
  }

  apply(operation: Operation) {
    const { disk } = this;
    const { path } = operation;
    switch (operation.kind) {
      case 'create':
        return disk.create(this.#entry(path), PERMISSIONS, { contents: new Contents(storeInMemory()) });
      case 'mkdir':
        return disk.create(this.#entry(path), PERMISSIONS, { children: new Map() });
      case 'unlink':
        return disk.unlink(this.#entry(path));
      case 'rename':
        return disk.rename(this.#entry(path), this.#entry(operation.to));
      case 'link':
        return disk.link(this.#entry(operation.to), this.inode(path));
      case 'write':
        return disk.write(this.inode(path), operation.offset, operation.bytes);
      case 'truncate':
        return disk.truncate(this.inode(path), operation.size);
      case 'fallocate':
        return disk.allocate(this.inode(path), operation.size);
      default:
        return disk.sync(this.inode(path), { isDataOnly: operation.kind === 'fdatasync' });
    }
  }

  inode(path: string): Inode {
    return path === '' ? this.#root : this.disk.find(this.#entry(path));
  }

  tree(folder = ''): Tree {
    const entries = [...this.inode(folder).children].map(([name, { contents }]) => {
      const path = `${folder}/${name}`;
      return contents ? { [path]: contents.read(0, contents.size) } : { [path]: null, ...this.tree(path) };
    });
    return Object.assign({}, ...entries);
  }

  #entry(path: string) {
    const slash = path.lastIndexOf('/');
    return { folder: this.inode(path.slice(0, slash)), name: path.slice(slash + 1) };
  }
}

/** Each is valid after those before it. Every write has a byte value of its own, which is not zero. */
export function randomOperations(seed: number, count: number): Operation[] {
  const random = new Random(seed);
  const model = new ModelDisk();
  return Array.from({ length: count }, (_, index) => {
    const operation = draw(random, model.tree(), index + 1);
    model.apply(operation);
    return operation;
  });
}

function draw(random: Random, tree: Tree, number: number): Operation {
  const files = Object.keys(tree).filter((path) => tree[path]);
  const folders = ['', ...Object.keys(tree).filter((path) => !tree[path])];
  const unused = `${random.pick(folders)}/${number}`;
  if (files.length === 0) return { kind: 'create', path: unused };
  const path = random.pick(files);
  const size = random.pick([0, tree[path].length, random.integer(0, 20_000)]);
  const write: Operation = {
    kind: 'write',
    path,
    offset: size,
    bytes: Buffer.alloc(random.integer(1, 10_000), number),
  };
  return random.pick<Operation>([
    ...[write, write, write, write, write],
    { kind: 'create', path: unused },
    { kind: random.pick(['create', 'mkdir']), path: unused },
    { kind: 'unlink', path },
    { kind: 'rename', path, to: random.pick([unused, random.pick(files)]) },
    { kind: 'link', path, to: unused },
    { kind: random.pick(['truncate', 'fallocate']), path, size },
    { kind: 'fsync', path: random.pick([path, path, random.pick(folders)]) },
    { kind: 'fdatasync', path },
  ]);
}
