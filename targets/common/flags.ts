import { posix } from 'node:path';

/** The words after `program`, or nothing if it is not run. */
export function argumentsOf(program: string, words: readonly string[]): readonly string[] | undefined {
  const position = words.findIndex(
    (word, index) => posix.basename(word) === program && !isFlagValue(words, index),
  );
  return position < 0 ? undefined : words.slice(position + 1);
}

/** In `--data-dir /var/lib/etcd` the last word is no program. */
export function isFlagValue(words: readonly string[], index: number): boolean {
  return /^--?[a-z][\w-]+$/.test(words[index - 1] ?? '') || (words[index] ?? '').includes('=');
}

/** The value of a Go-style flag: `--name=value`, `--name value`, or either with one dash. The last one counts. */
export function flagValue(words: readonly string[], name: string): string | undefined {
  const values = words.flatMap((word, index) => {
    const [, flag, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    return flag === name ? [value ?? words[index + 1] ?? ''] : [];
  });
  return values.at(-1);
}
