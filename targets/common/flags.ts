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

/** A Go-style flag has one dash or two, and perhaps its value after `=`. Any other word has no name. */
export function parseFlag(word: string): { name: string; value?: string } {
  const [, name = '', value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
  return { name, value };
}

/** Every value of these flags, in order, be it after `=` or in the next word. */
export function flagValues(words: readonly string[], ...names: string[]): string[] {
  return words.flatMap((word, index) => {
    const { name, value = words[index + 1] ?? '' } = parseFlag(word);
    return names.includes(name) ? value : [];
  });
}

/** Of a flag that is given twice, the last counts. */
export function flagValue(words: readonly string[], name: string): string | undefined {
  return flagValues(words, name).at(-1);
}
