import { posix } from 'node:path';
import { split } from 'shlex';
import { attempt } from '../model/errors.ts';
import type { Launch } from '../targets/target.ts';
import { commandLineOf, type Service } from './service.ts';

const SHELLS = ['sh', 'bash', 'ash', 'dash'];

export function launchOf(service: Service): Launch {
  const { image, environment, filesAt } = service;
  return { image, environment, filesAt, words: wordsOf(commandLineOf(service), environment) };
}

/** A command line with any `sh -c` script taken apart. */
export function wordsOf(line: readonly string[], environment: Launch['environment']): readonly string[] {
  const [shell = '', options = '', script, , ...passedOn] = line;
  const isScript = SHELLS.includes(posix.basename(shell)) && /^-\w*c$/.test(options) && script !== undefined;
  if (!isScript) return line;
  return wordsOfScript(script, environment).flatMap((word) => (word === '$@' ? passedOn : word));
}

/** Whether it only sleeps. A toolbox container does, and may have the members' settings without being one. */
export function isIdle({ words }: Launch): boolean {
  return /^(sleep \w+|tail -\w*f \/dev\/null|cat|true|\w*sh)$/.test(words.join(' ').replace(/^\S*\//, ''));
}

/** Enough of a shell to find flags: known variables are filled in, and the rest stays as one unreadable word. */
function wordsOfScript(script: string, environment: Readonly<Record<string, string>>): string[] {
  const filled = script
    .replace(/\\\n/g, ' ')
    .replace(/^\s*#.*$/gm, '')
    .replace(/\$\([^)]*\)|`[^`]*`/g, '$?')
    .replace(
      /\$(?:\{(\w+)(?::?-([^}]*))?\}|(\w+))/g,
      (whole, braced?: string, fallback?: string, bare?: string) =>
        environment[braced ?? bare ?? ''] ?? fallback ?? whole,
    )
    .replace(/;(?=\s|$)/g, ' ;');
  return attempt(() => split(filled)) ?? filled.split(/\s+/);
}
