/** One member's mounts: which of their requests wait, and what the observer is told. */
import { posix } from 'node:path';
import { Random } from '../../../model/random.ts';
import type { FileEvent, FilePoint } from '../../../model/sequence/file.ts';
import type { FileObserver } from '../../runtime.ts';
import { Backing } from '../fuse/backing.ts';
import { Connection } from '../fuse/connection.ts';
import { FileSystem, type Change } from '../fuse/file-system.ts';
import type { Request } from '../fuse/wire.ts';
import { Disk, TICK_MS } from '../model/disk.ts';
import type { DataFolder } from './calls.ts';
import { HeldRequests } from './held-requests.ts';
import { patternOf } from './patterns.ts';
import { realFolderOf } from './real-folder.ts';

const ACTIVITY_INTERVAL_MS = 250;

interface Mounted {
  readonly target: string;
  readonly files: FileSystem;
  readonly connection: Connection;
}

export class MemberFiles {
  /** Its folders share a journal, as volumes on one real disk do. */
  readonly #disk = new Disk();
  readonly #mounts: Mounted[] = [];
  readonly #held = new HeldRequests();
  /** The events that the observer has not answered. */
  readonly #awaited = new Set<FileEvent>();
  readonly #reportedMs = new Map<string, number>();
  #freezes = 0;

  constructor(
    private readonly node: string,
    private readonly observer: FileObserver,
    private readonly isWatched: (event: FileEvent) => boolean,
  ) {
    setInterval(() => this.#freezes > 0 || this.#disk.tick(), TICK_MS);
  }

  async mount(folder: DataFolder): Promise<void> {
    const path = realFolderOf(folder);
    const files = new FileSystem(this.#disk, new Backing(path));
    const mounted = { target: folder.target, files, connection: await Connection.mount(path) };
    this.#mounts.push(mounted);
    mounted.connection.listen((request) => this.#serve(request, mounted));
  }

  async unmount(): Promise<void> {
    await Promise.all(this.#mounts.map(({ connection }) => connection.unmount()));
  }

  syncAll(): void {
    this.#disk.syncAll();
  }

  freeze(): void {
    this.#freezes++;
  }

  lose(seed?: number): number {
    // The requests of killed threads go first, while they can have no effect.
    this.#held.check();
    this.#freezes--;
    for (const { files } of this.#mounts) files.dropMappedPages();
    return this.#disk.cutPower(seed === undefined ? undefined : new Random(seed));
  }

  #serve(request: Request, { target, files, connection }: Mounted): void {
    const change = files.changeOf(request);
    if (!change) {
      const answer = files.answer(request);
      return answer && connection.reply(request, answer);
    }
    const paths = change.paths.map((names) => posix.join(target, ...names));
    const eventAt = (at: FilePoint): FileEvent => ({ node: this.node, at, paths });
    const before = eventAt(`before-file-${change.operation}`);
    const after = eventAt(`after-file-${change.operation}`);
    this.#pass(before, request, (isAlive) => {
      const answer = isAlive ? (files.answer(request) ?? 'EIO') : 'EINTR';
      if (typeof answer === 'string') return connection.reply(request, answer);
      if (!this.isWatched(before) && !this.isWatched(after)) this.#sample(change, target);
      this.#pass(after, request, () => connection.reply(request, answer));
    });
  }

  /** Goes on at once, unless the observer wants this event or the power is going. */
  #pass(event: FileEvent, { thread }: Request, goOn: (isAlive: boolean) => void): void {
    const mayGoOn = (): boolean => this.#freezes === 0 && !this.#awaited.has(event);
    if (this.#freezes === 0 && this.isWatched(event)) {
      this.#awaited.add(event);
      void this.observer.reach(event).finally(() => {
        this.#awaited.delete(event);
        this.#held.check();
      });
    }
    if (mayGoOn()) goOn(true);
    else this.#held.hold(thread, mayGoOn, goOn);
  }

  #sample({ operation, paths }: Change, target: string): void {
    const pattern = patternOf(paths.at(-1) ?? [], this.node, target);
    const key = `${operation} ${pattern}`;
    const nowMs = performance.now();
    if (nowMs - (this.#reportedMs.get(key) ?? -Infinity) < ACTIVITY_INTERVAL_MS) return;
    this.#reportedMs.set(key, nowMs);
    this.observer.onActivity({ node: this.node, operation, pattern });
  }
}
