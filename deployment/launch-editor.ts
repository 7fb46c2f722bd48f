import { posix } from 'node:path';
import { join as joinQuoted } from 'shlex';
import { mapValues } from '../model/parsing/yaml-data.ts';
import type { Launch, LaunchEditor } from '../targets/target.ts';
import { isFlagValue } from '../targets/common/flags.ts';
import { launchOf } from './launch.ts';
import { commandLineOf, type Service } from './service.ts';

/** Enough of a shell's grammar to find where a word, and a command, ends. */
const QUOTED = String.raw`'[^']*'|"(?:\\[^]|[^"\\])*"|\$\((?:[^()]|\([^()]*\))*\)|\x60[^\x60]*\x60`;
const WORD = String.raw`(?:\\.|${QUOTED}|[^\s;&|<>()'"\x60\\])+`;
const GAP = String.raw`(?:[ \t]|\\\n)+`;
const ARGUMENTS = String.raw`(?:${GAP}(?!\d*[<>]|#)${WORD})*`;
const NOT_IN_COMMENT = String.raw`(?<!^[ \t]*#.*)`;
const WORD_START = String.raw`${NOT_IN_COMMENT}(?<=^|[\s;&|("'])`;

/** Edits a copy of a service. The user's files are not touched: `files` has the text to mount in their place. */
export class ServiceEditor implements LaunchEditor {
  readonly files = new Map<string, string>();
  /** The mounted scripts that the command names. */
  readonly #scripts: readonly (readonly [path: string, text: string])[];

  constructor(public service: Service) {
    const words = commandLineOf(service).flatMap((word) => word.split(/[\s;]+/));
    this.#scripts = words
      .filter((_, index) => !isFlagValue(words, index))
      .flatMap((path) => [...service.filesAt(path)].filter(([found]) => found === this.#resolve(path)))
      .filter(([path, text]) => path.endsWith('.sh') || /^#!.*sh\b/.test(text));
  }

  /** With the edits so far, those to files too. */
  get launch(): Launch {
    const launch = launchOf(this.service);
    const filesAt = (path: string): Map<string, string> =>
      new Map([...launch.filesAt(path)].map(([found, text]) => [found, this.files.get(found) ?? text]));
    return { ...launch, filesAt };
  }

  replaceFlag(name: string, value: string): boolean {
    const isAlone = (word = ''): boolean => word === `-${name}` || word === `--${name}`;
    const words = commandLineOf(this.service);
    this.#setWords(words.map((word, index) => (isAlone(words[index - 1]) ? value : word)));
    // A flag in quotes of its own ends at the closing quote.
    const quoted = new RegExp(String.raw`${NOT_IN_COMMENT}((["'])--?${name}=)[^\s"']*(?=\2)`, 'gm');
    const plain = new RegExp(
      String.raw`${WORD_START}(--?${name}(?:=|${GAP}))(?:[\w.]+(?![\w.$])|${WORD})`,
      'gm',
    );
    const wereFound = [quoted, plain].map((pattern) => this.#replace(pattern, (start) => start + value));
    return wereFound.includes(true) || words.some(isAlone);
  }

  addArguments(command: readonly string[], place: 'first' | 'last', added: readonly string[]): boolean {
    const words = commandLineOf(this.service);
    const start = words.findIndex((_, at) =>
      command.every((word, offset) => posix.basename(words[at + offset] ?? '') === word),
    );
    if (start >= 0) {
      this.#setWords(words.toSpliced(place === 'first' ? start + command.length : words.length, 0, ...added));
      return true;
    }
    const program = String.raw`${WORD_START}(?:[\w./-]*/)?${command.join(GAP)}(?=\s|$)`;
    const pattern = new RegExp(`(${program}${place === 'last' ? ARGUMENTS : ''})`, 'gm');
    return this.#replace(pattern, (written) => `${written} ${joinQuoted(added)}`);
  }

  changeCommand(change: (command: readonly string[]) => readonly string[]): void {
    this.service = { ...this.service, command: change(this.service.command ?? []) };
  }

  setVariable(name: string, value: string): void {
    this.#replace(new RegExp(`${WORD_START}(${name}=)${WORD}`, 'gm'), (start) => start + value);
    this.service = { ...this.service, environment: { ...this.service.environment, [name]: value } };
  }

  replaceFile(path: string, text: string): void {
    this.files.set(this.#resolve(path), text);
  }

  /** Replaces each match in the command, the variables and the scripts by what `change` makes of its first group. */
  #replace(pattern: RegExp, change: (group: string) => string): boolean {
    let matches = 0;
    const changed = (text: string): string =>
      text.replace(pattern, (_, group: string) => {
        matches++;
        return change(group);
      });
    this.#setWords(commandLineOf(this.service).map(changed));
    this.service = { ...this.service, environment: mapValues(this.service.environment, changed) };
    for (const [path, original] of this.#scripts) {
      const text = changed(this.files.get(path) ?? original);
      if (text !== original) this.files.set(path, text);
    }
    return matches > 0;
  }

  /** Words that were added go to the command, which follows the entrypoint. */
  #setWords(words: readonly string[]): void {
    const { entrypoint, command } = this.service;
    const rest = words.slice(entrypoint?.length ?? 0);
    this.service = {
      ...this.service,
      ...(entrypoint && { entrypoint: words.slice(0, entrypoint.length) }),
      ...((command ?? rest.length > 0) && { command: rest }),
    };
  }

  #resolve(path: string): string {
    return posix.resolve(this.service.workingFolder ?? '/', path);
  }
}
