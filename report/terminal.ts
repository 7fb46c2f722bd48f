import { pino, type Logger } from 'pino';
import { describeEvent } from './text/describe.ts';
import { ProgressLine, type Stream } from './text/progress-line.ts';
import type { Event } from './events.ts';
import { count, seconds } from '../model/words.ts';

const REDRAW_MS = 1000;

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
  readonly progress: ProgressLine;
  #campaign: { readonly began: number; rounds: number; findings: number; bestFitness: number } | undefined;
  #redrawTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly isJson: boolean,
    private readonly stdout: Stream = process.stdout,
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
    this.print(event, () => describeEvent(event), isProgress ? this.stderr : this.stdout);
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
