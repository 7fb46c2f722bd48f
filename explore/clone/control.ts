/** BIRD's control socket: a command a line, and a reply whose lines start with a code. */
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import { EnvironmentError } from '../../model/errors.ts';

const GREETING = 1;
const FIRST_ERROR = 8000;

export interface ControlReply {
  /** The code of the last line. From 8000 up it is an error. */
  readonly code: number;
  /** Without their codes. */
  readonly lines: readonly string[];
}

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

  /** Commands take turns, because BIRD hangs up on a client that fills its input buffer. */
  ask(command: string): Promise<ControlReply> {
    const reply = this.#turn.then(() => {
      this.stream.write(`${command}\n`);
      return this.#read();
    });
    this.#turn = reply.catch(() => undefined);
    return reply;
  }

  /** The lines of the reply to a command that must succeed, or else fail with the code `tolerated`. */
  async run(command: string, tolerated?: number): Promise<readonly string[]> {
    const { code, lines } = await this.ask(command);
    if (code < FIRST_ERROR || code === tolerated) return lines;
    throw new EnvironmentError(`BIRD refused \`${command}\`: ${lines.join(' ')}`);
  }

  async #read(): Promise<ControlReply> {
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
