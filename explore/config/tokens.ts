/** Cuts a BIRD configuration into tokens, with its includes in their places. BIRD has already accepted it. */
import { InputError } from '../../model/errors.ts';

const DEEPEST_INCLUDE = 8;

export interface Place {
  readonly file: string;
  readonly line: number;
}

export interface Token extends Place {
  readonly kind: (typeof KINDS)[number] | 'end';
  /** As it was written. */
  readonly text: string;
  /** What parted it from the token before, with comments left out. */
  readonly gap: '' | ' ' | '\n';
}

export interface ConfigurationFile {
  readonly path: string;
  readonly text: string;
}

/** The files that `include "pattern";` means in the file `from`. */
export type Includer = (pattern: string, from: string) => readonly ConfigurationFile[];

const IPV4 = String.raw`\d+\.\d+\.\d+\.\d+`;
const HEX = String.raw`[\da-fA-F]`;
const KINDS = ['address', 'distinguisher', 'number', 'word', 'text', 'mark'] as const;
const TOKEN = new RegExp(
  [
    String.raw`(?<![^\n])[ \t]*include[ \t]*"(?<include>[^"\n]+)"[ \t]*;`,
    String.raw`(?<blank>[ \t\r]+|\n|#[^\n]*|/\*[^]*?\*/)`,
    String.raw`(?<address>(?:(?:${HEX}*:){3,}|${HEX}*::)(?:${IPV4}|${HEX}*)|${IPV4}(?!:?\d))`,
    String.raw`(?<distinguisher>(?:${IPV4}|\d+)(?::\d+)+)`,
    String.raw`(?<number>0x${HEX}+|\d+)`,
    String.raw`(?<word>else:|[A-Za-z_]\w*|'[^'\n]*')`,
    String.raw`(?<text>"[^"\n]*")`,
    String.raw`(?<mark>[!<>]=|!~|&&|\|\||\[=|=\]|\.\.|[^])`,
  ].join('|'),
  'g',
);

export function tokenise(main: ConfigurationFile, include: Includer): Token[] {
  const tokens: Token[] = [];
  function read({ path: file, text: source }: ConfigurationFile, depth: number): void {
    if (depth > DEEPEST_INCLUDE) throw new InputError(`${file}: includes are nested too deeply`);
    let line = 1;
    let gap: Token['gap'] = '\n';
    for (const { 0: text, groups = {} } of source.matchAll(TOKEN)) {
      const kind = KINDS.find((each) => groups[each] !== undefined);
      if (kind) tokens.push({ kind, text, gap, file, line });
      if (groups.include) for (const inner of include(groups.include, file)) read(inner, depth + 1);
      const newLines = kind ? 0 : text.split('\n').length - 1;
      line += newLines;
      if (kind) gap = '';
      else gap = newLines > 0 || gap === '\n' ? '\n' : ' ';
    }
  }
  read(main, 0);
  return tokens;
}

export function formatPlace({ file, line }: Place): string {
  return `${file}:${line}`;
}
