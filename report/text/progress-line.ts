const CLEAR_LINE = '\r\x1b[K';
const LOG_EVERY_MS = 10_000;

export interface Output {
  write(text: string): unknown;
}

export type Stream = Output & Pick<NodeJS.WriteStream, 'isTTY' | 'columns'>;

/** A live last line. Where there is no terminal to redraw, the line is printed now and then. */
export class ProgressLine {
  #live = '';
  #loggedAt = -Infinity;

  constructor(private readonly stream: Stream) {}

  show(line: string): void {
    if (this.stream.isTTY) {
      this.#live = line.slice(0, (this.stream.columns || 80) - 1);
      this.stream.write(CLEAR_LINE + this.#live);
    } else if (performance.now() - this.#loggedAt >= LOG_EVERY_MS) {
      this.#loggedAt = performance.now();
      this.write(`${line}\n`);
    }
  }

  /** Writes whole lines above the live one. `to` may be another stream on the same terminal. */
  write(text: string, to: Output = this.stream): void {
    if (this.#live) this.stream.write(CLEAR_LINE);
    to.write(text);
    if (this.#live) this.stream.write(this.#live);
  }

  end(): void {
    if (this.#live) this.stream.write(CLEAR_LINE);
    this.#live = '';
  }
}
