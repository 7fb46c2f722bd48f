/** Streams a trace from a run folder, a file or standard input, in memory that does not grow with it. */
import { existsSync, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isFolder } from '../../campaign/findings/suite.ts';
import { mapLines } from '../../campaign/store/read-lines.ts';
import { unreadable } from '../../compose/read-file.ts';
import { InputError, messageOf } from '../../model/errors.ts';
import { parseTraceRecord } from '../../model/records/trace-schema.ts';
import type { TraceRecord } from '../../model/records/trace.ts';
import { nameOfInput, readBytes, STANDARD_STREAM } from '../bytes.ts';

const CHUNK_BYTES = 64 * 1024;
const POLL_MS = 100;

export interface Reading {
  /** Waits for more records until the run has its result. */
  readonly follow?: boolean;
  readonly signal?: AbortSignal;
  readonly warn: (warning: string) => void;
}

export async function* readTrace(source: string, reading: Reading): AsyncGenerator<TraceRecord> {
  const { follow, signal, warn } = reading;
  const isFollowed = follow && source !== STANDARD_STREAM;
  const path = isFollowed ? await awaitTraceFile(source, reading) : traceFileOf(source);
  const name = nameOfInput(path);
  let skipped = 0;
  let unfinished: { readonly line: number; readonly problem: InputError } | undefined;
  const chunks = isFollowed ? tail(path, signal) : readBytes(path, signal);
  for await (const { text, line } of mapLines(name, chunks, (text, line) => ({ text, line }))) {
    if (unfinished) throw unfinished.problem;
    if (text.trim() === '') continue;
    let record: TraceRecord | undefined;
    try {
      record = parseTraceRecord(text);
    } catch (error) {
      const problem = new InputError(`${name}:${line}: not a trace record: ${messageOf(error)}`);
      if (!(error instanceof SyntaxError && text.startsWith('{'))) throw problem;
      unfinished = { line, problem };
      continue;
    }
    if (record) yield record;
    else skipped++;
  }
  if (unfinished) {
    warn(`${name}:${unfinished.line}: the last line is cut off, as after a kill, and is left out`);
  }
  if (skipped > 0) warn(`${name}: lines left out because their "kind" is not one of a trace: ${skipped}`);
}

function traceFileOf(source: string): string {
  if (source === STANDARD_STREAM || !isFolder(source)) return source;
  const path = join(source, 'trace.jsonl');
  if (existsSync(path)) return path;
  const inner = ['rounds', 'replays'].map((name) => join(source, name)).find(isFolder);
  const hint = inner === undefined ? '' : `; name one of the folders in ${inner}`;
  throw new InputError(`${source}: has no trace.jsonl${hint}`);
}

/** A run that was started a moment ago has made neither its folder nor its trace yet. */
async function awaitTraceFile(source: string, { signal, warn }: Reading): Promise<string> {
  const isToCome = (): boolean =>
    isFolder(source)
      ? !['trace.jsonl', 'result.json'].some((name) => existsSync(join(source, name)))
      : !existsSync(source);
  if (isToCome()) warn(`${source} has no trace yet: waiting for it`);
  while (isToCome()) await sleep(POLL_MS, undefined, { signal });
  return traceFileOf(source);
}

/** Polls, because a folder that is shared with a container or over a network gives no events. */
async function* tail(path: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
  const file = await open(path).catch((error: unknown) => Promise.reject(unreadable(path, error)));
  try {
    const { ino } = await file.stat();
    for (;;) {
      signal?.throwIfAborted();
      // Asked before the read, so that nothing written in between is missed. A finished round may be moved away.
      const isOver =
        existsSync(join(dirname(path), 'result.json')) ||
        statSync(path, { throwIfNoEntry: false })?.ino !== ino;
      const { buffer, bytesRead } = await file.read({ buffer: Buffer.allocUnsafe(CHUNK_BYTES) });
      if (bytesRead > 0) yield buffer.subarray(0, bytesRead);
      else if (isOver) return;
      else await sleep(POLL_MS, undefined, { signal });
    }
  } finally {
    await file.close();
  }
}
