/** Takes secrets out of text, and puts them back. */
import { isSecretName, type Secret } from './search.ts';

/** A shorter secret counts only as a whole word, since it may be part of any. */
const DISTINCT_LENGTH = 8;
/** A shorter one counts only where it is assigned, since it may be any word or number. */
const WORD_LENGTH = 4;

const inCompose = (value: string): string => value.replaceAll('$', () => '$$');
const inQuotes = (value: string): string => JSON.stringify(value).slice(1, -1);

/** How a file may have to write a value. */
const SPELLINGS = new Map<string, (value: string) => string>([
  ['', (value) => value],
  [':compose', inCompose],
  [':quoted', inQuotes],
  [':compose-quoted', (value) => inQuotes(inCompose(value))],
  [':env-quoted', (value) => inQuotes(value).replaceAll('$', '\\$')],
  [':single-quoted', (value) => inCompose(value).replaceAll("'", "''")],
  [':url', encodeURIComponent],
]);

export const MASK = '[secret]';

const PLACEHOLDER = /<secret:([\w.-]+)(:[a-z-]+)?>/g;
const COMMENT = /^\s*(#|\/\/)/;

export class Secrets {
  readonly #nameByValue = new Map<string, string>();
  readonly #placeholders = new Map<string, string>();
  readonly #pattern: RegExp;
  readonly #maskPattern: RegExp;

  /** A value that has several names keeps the first. `withheld` is the text of secret files, which is only masked. */
  constructor(secrets: readonly Secret[], withheld: readonly string[] = []) {
    for (const [name, value] of secrets) this.#add(name, value.trim());
    const spelt = [...this.#placeholders.keys()];
    const lines = [...this.#nameByValue.keys(), ...withheld].flatMap(secretLinesOf);
    this.#pattern = anyOf(spelt);
    this.#maskPattern = anyOf([...spelt, ...lines]);
  }

  /** For output, which comes a line at a time. Masks that a text already has stay whole, even if a password is "secret". */
  readonly mask = (text: string): string =>
    text
      .split(MASK)
      .map((part) => part.replace(this.#maskPattern, MASK))
      .join(MASK);

  /** For a file: each secret is replaced by a placeholder with its name. */
  redact(text: string): string {
    return text.replace(this.#pattern, (found) => this.#placeholders.get(unindented(found)) ?? MASK);
  }

  /** A variable whose whole value is a secret is redacted however short that is. */
  redactVariable(name: string, value: string): string {
    const secret = this.#nameByValue.get(value);
    return secret === name || (secret && isSecretName(name)) ? `<secret:${name}>` : this.redact(value);
  }

  /** For a large file. Short secrets do not count, since they would occur by chance. */
  areIn(text: string): boolean {
    return [...this.#placeholders.keys()].some(
      (spelt) => spelt.length >= DISTINCT_LENGTH && text.includes(spelt),
    );
  }

  #add(wanted: string, value: string): void {
    if (value === '' || this.#nameByValue.has(value)) return;
    const taken = [...this.#nameByValue.values()];
    let name = wanted;
    for (let number = 2; taken.includes(name); number++) name = `${wanted}_${number}`;
    this.#nameByValue.set(value, name);
    for (const [spelling, spell] of SPELLINGS) {
      const spelt = unindented(spell(value));
      if (!this.#placeholders.has(spelt)) this.#placeholders.set(spelt, `<secret:${name}${spelling}>`);
    }
  }
}

/** The names of the secrets without which a redacted text is of no use. */
export function secretsNeededBy(text: string): string[] {
  const lines = text.split('\n').filter((line) => !COMMENT.test(line));
  return lines.flatMap((line) => [...line.matchAll(PLACEHOLDER)].flatMap(([, name]) => name ?? []));
}

export function withSecrets(text: string, valueOf: (name: string) => string | undefined): string {
  return text.replace(PLACEHOLDER, (whole, name: string, spelling: string | undefined, offset: number) => {
    const value = valueOf(name)?.trim();
    if (value === undefined) return whole;
    const indent = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
    return (SPELLINGS.get(spelling ?? '')?.(value) ?? value).replaceAll('\n', `\n${indent}`);
  });
}

/** The lines to mask. Of a secret with several, such as a PEM key, only those with key material. */
function secretLinesOf(text: string): string[] {
  const lines = text.trim().split(/\s*\n\s*/);
  return lines.length === 1 ? lines.filter(Boolean) : lines.filter((line) => /^\S{16,}$/.test(line));
}

function unindented(text: string): string {
  return text.replace(/\r?\n[ \t]*/g, '\n');
}

export function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

function anyOf(values: readonly string[]): RegExp {
  const longestFirst = [...new Set(values)].sort((a, b) => b.length - a.length);
  return new RegExp(longestFirst.map(patternOf).join('|') || '(?!)', 'g');
}

function patternOf(value: string): string {
  const exact = escapeRegExp(value).replaceAll('\n', String.raw`\r?\n[ \t]*`);
  if (value.length >= DISTINCT_LENGTH) return exact;
  if (value.length >= WORD_LENGTH) return String.raw`(?<!\w-?)${exact}(?!-?\w)`;
  const assignment = String.raw`(?:[Pp]ass|PASS|[Ss]ecret|SECRET|[Tt]oken|TOKEN|_KEY|_PW)\w*["']?(?: ?[:=]-? ?| )["']?`;
  return String.raw`(?<=${assignment}|://[^\s:/]*:)${exact}(?![\w/])`;
}
