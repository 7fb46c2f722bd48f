import type { Crash } from '../model/observations.ts';

const LINES_BEFORE_EXIT = 10;
const LINES_AFTER_FATAL = 30;

/** A member that a restart policy keeps reviving may crash without end. */
const MOST_CRASHES = 100;

/** Pieces crashes together from members' output and exits. */
export class CrashWatch {
  readonly crashes: Crash[] = [];
  readonly #recent = new Map<string, string[]>();
  readonly #dying = new Map<string, Crash>();

  constructor(private readonly fatalOutput: readonly RegExp[]) {}

  onOutput(node: string, line: string): void {
    this.#recent.set(node, [...(this.#recent.get(node) ?? []), line].slice(-LINES_BEFORE_EXIT));
    const dying = this.#dying.get(node);
    if (dying) {
      if (dying.output.length < LINES_AFTER_FATAL) dying.output.push(line);
      return;
    }
    const fatalLine = this.fatalOutput.map((pattern) => pattern.exec(line)?.[1]).find(Boolean);
    if (fatalLine !== undefined) this.#dying.set(node, this.#add({ node, fatalLine, output: [line] }));
  }

  onExit(node: string, exitCode: number): Crash {
    const crash = this.#dying.get(node) ?? this.#add({ node, output: this.#recent.get(node) ?? [] });
    this.#dying.delete(node);
    crash.exitCode = exitCode;
    return crash;
  }

  /** Takes back a crash that turned out to be no finding. */
  forget(crash: Crash): void {
    this.crashes.splice(0, Infinity, ...this.crashes.filter((other) => other !== crash));
  }

  #add(crash: Crash): Crash {
    if (this.crashes.length < MOST_CRASHES) this.crashes.push(crash);
    return crash;
  }
}
