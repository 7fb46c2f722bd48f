import { pino, type Logger } from 'pino';
import { printable, printableJson } from './printable.ts';
import { Spool } from './spool.ts';
import { describeEvent } from './text/describe.ts';
import { ProgressLine, type Output, type Stream } from './text/progress-line.ts';
import { lineOf } from './trace/lines.ts';
import type { Event } from './events.ts';
import { count, seconds } from '../model/words.ts';

const REDRAW_MS = 1000;

/** A gRPC method's name is a type, so there may be any number. */
const MOST_TYPES_SHOWN = 50;

/** Results go to stdout, as text or JSON Lines. Logs and progress go to stderr, where a terminal gets one live line. */
export class Terminal {
  readonly logger: Logger;
  readonly progress: ProgressLine;
  #campaign: { readonly began: number; rounds: number; findings: number; bestFitness: number } | undefined;
  readonly #typesShown = new Set<string>();
  #redrawTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly isJson: boolean,
    private readonly stdout: Output = new Spool(process.stdout),
    private readonly stderr: Stream = process.stderr,
  ) {
    this.progress = new ProgressLine(stderr);
    const write = (line: string): void => {
      const { level, msg } = JSON.parse(line) as { level: string; msg: string };
      const text = level === 'info' ? msg : `${level === 'warn' ? 'warning' : level}: ${msg}`;
      this.progress.write(`${printable(text)}\n`);
    };
    this.logger = pino({ base: undefined, formatters: { level: (level) => ({ level }) } }, { write });
  }

  /** Starts the live line of a campaign, if there is a terminal to show it on. */
  startProgress(): void {
    if (!this.stderr.isTTY) return;
    this.#campaign = { began: performance.now(), rounds: 0, findings: 0, bestFitness: 0 };
    this.#redrawTimer = setInterval(() => this.#redraw(), REDRAW_MS).unref();
  }

  endProgress(): void {
    this.progress.end();
    this.#campaign = undefined;
    clearInterval(this.#redrawTimer);
  }

  show(event: Event): void {
    if (event.kind === 'campaign' || event.kind === 'trial') this.endProgress();
    const campaign = this.#campaign;
    if (event.kind === 'round' && campaign) {
      campaign.rounds++;
      campaign.findings += event.hits === 1 ? 1 : 0;
      campaign.bestFitness = Math.max(campaign.bestFitness, event.fitness);
      this.#redraw();
      if (event.verdict === 'pass' && !this.isJson) return;
    }
    const isProgress = event.kind === 'round' || event.kind === 'trial';
    const describe = (): string[] => [...this.#sampleOf(event), ...describeEvent(event)];
    this.print(event, describe, isProgress ? this.stderr : this.stdout);
  }

  /** The first message of each type is shown whole, so that people see what is decoded. */
  #sampleOf(event: Event): string[] {
    if (event.kind !== 'message') return [];
    const type = `${event.message} ${event.type}`;
    if (this.#typesShown.has(type) || this.#typesShown.size === MOST_TYPES_SHOWN) return [];
    this.#typesShown.add(type);
    return [lineOf(event)];
  }

  /** Prints the record with `--json`, and otherwise the lines that describe it. */
  print(record: object, describe: () => readonly string[], textStream = this.stdout): void {
    if (this.isJson) this.progress.write(`${printableJson(record)}\n`, this.stdout);
    else for (const line of describe()) this.progress.write(`${printable(line)}\n`, textStream);
  }

  #redraw(): void {
    if (!this.#campaign) return;
    const { began, rounds, findings, bestFitness } = this.#campaign;
    this.progress.show(
      `round ${rounds + 1} | ${seconds(performance.now() - began, 0)} | ${count(findings, 'finding')} | best fitness ${bestFitness}`,
    );
  }
}
