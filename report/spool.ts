import { appendFileSync, closeSync, mkdtempSync, openSync, readSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';

const MOST_BYTES_IN_MEMORY = 1024 * 1024;
const BYTES_A_READ = 64 * 1024;

/** Writes to a stream whose reader may fall behind without end. What waits for it waits on disk, so no writer has to. */
export class Spool {
  /** Present while the reader is behind. */
  #file: { readonly descriptor: number; readBytes: number } | undefined;

  constructor(private readonly stream: Writable) {}

  write(text: string): void {
    if (!this.stream.writable) return;
    if (!this.#file && this.stream.writableLength > MOST_BYTES_IN_MEMORY) {
      this.#file = { descriptor: openNameless(), readBytes: 0 };
      this.stream.once('drain', () => this.#catchUp());
    }
    if (this.#file) appendFileSync(this.#file.descriptor, text);
    else this.stream.write(text);
  }

  #catchUp(): void {
    for (let file = this.#file; file && this.stream.writable; file = this.#file) {
      const bytes = Buffer.allocUnsafe(BYTES_A_READ);
      const count = readSync(file.descriptor, bytes, 0, bytes.length, file.readBytes);
      file.readBytes += count;
      if (count === 0) {
        closeSync(file.descriptor);
        this.#file = undefined;
      } else if (!this.stream.write(bytes.subarray(0, count))) {
        return void this.stream.once('drain', () => this.#catchUp());
      }
    }
  }
}

/** It goes with its descriptor, however the process ends. */
function openNameless(): number {
  const folder = mkdtempSync(join(tmpdir(), 'conan-spool-'));
  const descriptor = openSync(join(folder, 'output'), 'a+');
  rmSync(folder, { recursive: true });
  return descriptor;
}
