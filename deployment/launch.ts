import { posix } from 'node:path';
import { split } from 'shlex';
import { attempt } from '../model/errors.ts';
import type { Launch } from '../targets/target.ts';
import { commandLineOf, type Service } from './service.ts';

const SHELLS = ['sh', 'bash', 'ash', 'dash'];

export function launchOf(service: Service): Launch {
  const { image, environment, filesAt } = service;
  const words = commandLineOf(service);
  const [shell = '', options = '', script, , ...passedOn] = words;
  const isScript = SHELLS.includes(posix.basename(shell)) && /^-\w*c$/.test(options) && script !== undefined;
  return {
    image,
    environment,
    filesAt,
    words: isScript
      ? wordsOfScript(script, environment).flatMap((word) => (word === '$@' ? passedOn : word))
      : words,
  };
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
