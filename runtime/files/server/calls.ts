/** What the command and the file server ask of each other, as lines of JSON on the server's standard streams. */
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import { createBirpc, type BirpcReturn } from 'birpc';
import { EnvironmentError } from '../../../model/errors.ts';
import type { FileMatch } from '../../../model/sequence/file.ts';

/** A folder of a member's data. */
export interface DataFolder {
  readonly node: string;
  /** Where the member sees it. */
  readonly target: string;
  /** Where the server sees the volume, the bind mount or the root that it lies in. */
  readonly source: string;
  /** Its path in there. */
  readonly path: string;
  /** Set if the member's user would have made the folder, which we have made in its place. */
  readonly isForAnyUser?: boolean;
}

export interface ServerApi {
  /** Covers each folder with a mount that starts with the same files. */
  mount(folders: readonly DataFolder[]): Promise<void>;
  /** Uncovers the folders. Those who have them mounted are still served. */
  unmount(): Promise<void>;
  watch(matches: readonly FileMatch[]): void;
  syncAll(): void;
  /** From now on the member's writes, syncs, renames and unlinks get no answer. */
  freeze(node: string): void;
  /** Ends a freeze with the loss of what is not synced, and gives how many bytes that was. */
  lose(node: string, seed: number | null): number;
}

export type Remote<Functions extends object> = BirpcReturn<Functions, object>;

export function connect<Functions extends object>(
  local: object,
  input: Readable,
  output: Writable,
): Remote<Functions> {
  return createBirpc<Functions, object>(local, {
    post: (line) => output.write(`${String(line)}\n`),
    on: (receive) => void createInterface({ input }).on('line', receive),
    serialize: (call) =>
      JSON.stringify(call, (_, value: unknown) =>
        value instanceof Error ? { error: value.message } : value,
      ),
    deserialize: (line: string): unknown =>
      JSON.parse(line, (_, value: { error?: string } | null) =>
        value?.error === undefined ? value : new EnvironmentError(value.error),
      ),
    bind: 'functions',
    timeout: -1,
  });
}
