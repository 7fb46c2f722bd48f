import { readFileSync } from 'node:fs';

/** The arguments with which Node runs one of our programs on a machine that does not have its file. */
export function evaluating(program: URL, order: object): string[] {
  return ['--input-type=module', '--eval', readFileSync(program, 'utf8'), JSON.stringify(order)];
}
