import { MOST_EXAMPLES } from '../../checker/oracle.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { OutputMatch } from '../../model/records/observations.ts';
import { isIgnored, type OutputRules } from '../../model/settings/output-rules.ts';

/** Looks for the user's patterns in what members print, and in the errors that they give our clients. */
export class OutputWatch {
  /** The first few for each pattern and member. */
  readonly matches: OutputMatch[] = [];
  readonly #counts = new Map<string, number>();

  constructor(private readonly rules: OutputRules = {}) {}

  onOutput(node: string, line: string): void {
    this.#examine({ node, source: 'log', line });
  }

  onEvent({ node, error }: HistoryEvent): void {
    if (node !== undefined && error !== undefined) this.#examine({ node, source: 'client', line: error });
  }

  #examine(output: Omit<OutputMatch, 'pattern'>): void {
    const pattern = this.rules.findings?.find((each) => each.test(output.line))?.toString();
    if (pattern === undefined || isIgnored(this.rules, output.line)) return;
    const tally = `${output.node} ${pattern}`;
    const count = this.#counts.get(tally) ?? 0;
    this.#counts.set(tally, count + 1);
    if (count < MOST_EXAMPLES) this.matches.push({ pattern, ...output });
  }
}
