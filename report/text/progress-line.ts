import { CLEAR_LINE } from '../terminal.ts';
import type { Stream } from '../terminal.ts';

const LOG_EVERY_MS = 10_000;

/** A stream with a live last line. Where there is no terminal to redraw, the line is printed now and then. */
export class ProgressLine implements Stream {
  readonly isTTY = false;
  readonly columns: number;
  #live = '';
  #loggedAt = -Infinity;

  constructor(private readonly stream: Stream) {
    this.columns = stream.columns || 80;
  }

  show(line: string): void {
    if (this.stream.isTTY) {
      this.#live = line.slice(0, this.columns - 1);
      this.write('');
    } else if (performance.now() - this.#loggedAt >= LOG_EVERY_MS) {
      this.#loggedAt = performance.now();
      this.write(`${line}\n`);
    }
  }

  /** Writes whole lines above the live one. */
  write(text: string): boolean {
    return this.stream.write(this.#live ? CLEAR_LINE + text + this.#live : text);
  }

  end(): void {
    if (this.#live) this.stream.write(CLEAR_LINE);
    this.#live = '';
  }
}
