/** BIRD's control socket: a command a line, and a reply whose lines start with a code. */
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { EnvironmentError } from '../../model/errors.ts';

const GREETING = 1;
const FIRST_ERROR = 8000;

/** In apostrophes, any protocol or table name is read as a name. */
export function quoteName(name: string): string {
  return `'${name}'`;
}

export class BirdControl {
  readonly #lines: AsyncIterator<string>;
  #turn: Promise<unknown> = Promise.resolve();

  /** BIRD's greeting is skipped, so the stream may be new or already in use. */
  constructor(private readonly stream: Duplex) {
    const reader = createInterface({ input: stream });
    reader.on('error', () => reader.close());
    stream.on('close', () => reader.close());
    this.#lines = reader[Symbol.asyncIterator]();
  }

  /** The lines of the reply, without their codes. The command must succeed, or else fail with the code `tolerated`. */
  async run(command: string, tolerated?: number): Promise<readonly string[]> {
    // Commands take turns, because BIRD hangs up on a client that fills its input buffer.
    const reply = this.#turn.then(() => {
      this.stream.write(`${command}\n`);
      return this.#read();
    });
    this.#turn = reply.catch(() => undefined);
    const { code, lines } = await reply;
    if (code < FIRST_ERROR || code === tolerated) return lines;
    throw new EnvironmentError(`BIRD refused \`${command}\`: ${lines.join(' ')}`);
  }

  /** A reply's code is that of its last line. */
  async #read(): Promise<{ code: number; lines: string[] }> {
    let lines: string[] = [];
    for (;;) {
      const next = await this.#lines.next().catch(() => undefined);
      if (!next || next.done) throw new EnvironmentError('BIRD closed its control socket');
      if (next.value.startsWith('+')) continue;
      const [lead = ' ', code, mark] = /^(\d{4})([ -])/.exec(next.value) ?? [];
      lines.push(next.value.slice(lead.length));
      if (mark !== ' ') continue;
      if (Number(code) !== GREETING) return { code: Number(code), lines };
      lines = [];
    }
  }
}
