import { parseArgs } from 'node:util';

/** Where Debian's, Red Hat's and a source build look. */
const USUAL_PATHS = ['/etc/bird/bird.conf', '/etc/bird.conf', '/usr/local/etc/bird.conf'];

/** The flags that take a value are all named, so that `-uclient` is not read as `-c`. */
const FLAGS = Object.fromEntries(
  ['c', 'D', 's', 'P', 'u', 'g'].map((name) => [name, { type: 'string' } as const]),
);

/** The files that BIRD may read when it is given these arguments. The first that exists counts. */
export function configurationPaths(args: readonly string[]): string[] {
  const { values } = parseArgs({ args: [...args], options: FLAGS, strict: false });
  if (typeof values.c === 'string') return [values.c];
  return values.l ? ['bird.conf'] : USUAL_PATHS;
}
