/** The command's end of the file layer, which is the same on both runtimes. */
import assert from 'node:assert';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Nemesis } from '../../faults/nemesis.ts';
import type { CutPower } from '../../faults/primitives.ts';
import { aborted } from '../../model/abort.ts';
import { EnvironmentError } from '../../model/errors.ts';
import type { FileMatch } from '../../model/sequence/file.ts';
import type { AgentStreams, Container, FileObserver, Observer } from '../runtime.ts';
import { connect, type DataFolder, type Remote, type ServerApi } from './server/calls.ts';

/** A bundle, which needs nothing but Node, `mount` and `umount`. */
export const SERVER_SCRIPT = fileURLToPath(new URL('server/bundle.mjs', import.meta.url));

/** Each mount keeps one thread of the server's pool waiting. */
export function serverEnvironment(mounts: number): Record<string, string> {
  return { UV_THREADPOOL_SIZE: String(mounts + 1) };
}

interface Running {
  readonly server: Remote<ServerApi>;
  readonly stop: () => Promise<void>;
}

export class FileLayer {
  #running: Running | undefined;
  readonly #unobserved = new Set<string>();
  readonly #waiting = new Set<{ readonly node: string; readonly release: () => void }>();

  /** Has a server that was just started cover the folders. `stop` is due even if this fails. */
  async start(
    { stdin, stdout, stderr }: AgentStreams,
    folders: readonly DataFolder[],
    files: FileObserver,
    observer: Pick<Observer, 'onError'>,
  ): Promise<void> {
    const server = connect<ServerApi>(this.#filtering(files), stdout, stdin);
    let isStopping = false;
    const ended = text(stderr).then((complaint) => {
      const error = new EnvironmentError(`the file layer has failed: ${complaint.trim() || 'it was killed'}`);
      server.$close(error);
      if (!isStopping) observer.onError(error);
    });
    const stop = (): Promise<void> => {
      isStopping = true;
      stdin.end();
      return ended;
    };
    this.#running = { server, stop };
    await server.mount(folders);
  }

  async watch(matches: readonly FileMatch[]): Promise<void> {
    await this.#server.watch(matches);
  }

  async syncAll(): Promise<void> {
    await this.#running?.server.syncAll();
  }

  /** Uncovers the folders, so that they can be removed while members still use them. */
  async unmount(): Promise<void> {
    // A server that has failed has been reported.
    await this.#running?.server.unmount().catch(() => undefined);
  }

  /** Resolves once the mounts are gone. */
  async stop(): Promise<void> {
    await this.#running?.stop();
    this.#running = undefined;
  }

  /** Meanwhile the member's operations are not reported, and none waits for the observer. */
  async unobserved<Result>(node: string, work: () => Promise<Result>): Promise<Result> {
    this.#unobserved.add(node);
    for (const waiting of this.#waiting) if (waiting.node === node) waiting.release();
    try {
      return await work();
    } finally {
      this.#unobserved.delete(node);
    }
  }

  /** A kill takes its time, and several take different times. The freeze before it is the instant of the cut. */
  nemesis(containerOf: (node: string) => Container): Nemesis<CutPower> {
    return {
      kinds: ['#cut-power'],
      start: async ({ node, seed }) => {
        await this.#server.freeze(node);
        await containerOf(node).operate('kill');
        return { touched: 1, unit: 'process', lostBytes: await this.#server.lose(node, seed ?? null) };
      },
    };
  }

  get #server(): Remote<ServerApi> {
    return this.#running?.server ?? assert.fail('the cluster was started without the file layer');
  }

  #filtering(files: FileObserver): FileObserver {
    return {
      reach: async (event) => {
        if (this.#unobserved.has(event.node)) return;
        const released = new AbortController();
        const waiting = { node: event.node, release: () => released.abort() };
        this.#waiting.add(waiting);
        await Promise.race([files.reach(event), aborted(released.signal)]);
        this.#waiting.delete(waiting);
      },
      onActivity: (activity) => {
        if (!this.#unobserved.has(activity.node)) files.onActivity(activity);
      },
    };
  }
}
