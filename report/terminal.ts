import { pino } from 'pino';
import type { Logger } from 'pino';
import { describeEvent } from './text/describe.ts';
import type { Event } from './events.ts';
import { count, seconds } from '../model/words.ts';

export const CLEAR_LINE = '\r\x1b[K';
const REDRAW_MS = 1000;

export type Stream = Pick<NodeJS.WriteStream, 'write' | 'isTTY' | 'columns'>;

/** What can steer a terminal, or make it show text in another order. */
const CONTROLS = /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu;

function hexOf(character: string, digits: number): string {
  return character.charCodeAt(0).toString(16).padStart(digits, '0');
}

/** Nodes' output reaches the terminal inside findings and errors, and must not be able to steer it. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (control) =>
    control <= '\xff' ? `\\x${hexOf(control, 2)}` : `\\u${hexOf(control, 4)}`,
  );
}

/** The same value as `JSON.stringify` gives, which itself escapes only the controls below the space. */
export function printableJson(value: unknown): string {
  return JSON.stringify(value).replace(CONTROLS, (control) => `\\u${hexOf(control, 4)}`);
}

/** Results go to stdout, as text or JSON Lines. Logs and progress go to stderr, where a terminal gets one live line. */
export class Terminal {
  readonly logger: Logger;
  #progress: { readonly began: number; rounds: number; findings: number; bestFitness: number } | undefined;
  #redrawTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly isJson: boolean,
    private readonly stdout: Stream = process.stdout,
    private readonly stderr: Stream = process.stderr,
  ) {
    const write = (line: string): void => {
      const { level, msg } = JSON.parse(line) as { level: string; msg: string };
      this.#print(
        stderr,
        printable(level === 'info' ? msg : `${level === 'warn' ? 'warning' : level}: ${msg}`),
      );
    };
    this.logger = pino({ base: undefined, formatters: { level: (level) => ({ level }) } }, { write });
  }

  /** Starts the live line of a campaign, if there is a terminal to show it on. */
  startProgress(): void {
    if (!this.stderr.isTTY) return;
    this.#progress = { began: performance.now(), rounds: 0, findings: 0, bestFitness: 0 };
    this.#redrawTimer = setInterval(() => this.#redraw(), REDRAW_MS).unref();
  }

  endProgress(): void {
    if (this.#progress) this.stderr.write(CLEAR_LINE);
    this.#progress = undefined;
    clearInterval(this.#redrawTimer);
  }

  show(event: Event): void {
    if (event.kind === 'campaign' || event.kind === 'trial') this.endProgress();
    const progress = this.#progress;
    if (event.kind === 'round' && progress) {
      progress.rounds++;
      progress.findings += event.hits === 1 ? 1 : 0;
      progress.bestFitness = Math.max(progress.bestFitness, event.fitness);
    }
    if (this.isJson) return this.#print(this.stdout, printableJson(event));
    if (event.kind === 'round' && event.verdict === 'pass' && progress) return this.#redraw();
    for (const line of describeEvent(event)) {
      this.#print(
        event.kind === 'round' || event.kind === 'trial' ? this.stderr : this.stdout,
        printable(line),
      );
    }
  }

  #print(stream: Stream, line: string): void {
    if (this.#progress) this.stderr.write(CLEAR_LINE);
    stream.write(`${line}\n`);
    this.#redraw();
  }

  #redraw(): void {
    if (!this.#progress) return;
    const { began, rounds, findings, bestFitness } = this.#progress;
    const line = `round ${rounds + 1} | ${seconds(performance.now() - began, 0)} | ${count(findings, 'finding')} | best fitness ${bestFitness}`;
    this.stderr.write(CLEAR_LINE + line.slice(0, (this.stderr.columns || 80) - 1));
  }
}
