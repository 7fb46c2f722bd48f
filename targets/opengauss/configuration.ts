/** Gathers a server's settings from wherever a Compose file can put them. A later source overrides an earlier one. */
import { posix } from 'node:path';
import type { Launch } from '../target.ts';

/** Where the official image keeps its data. */
const IMAGE_DATA_FOLDER = '/var/lib/opengauss/data';

const MOST_INCLUDE_DEPTH = 10;

type Setting = readonly [name: string, value: string];

export interface Configuration {
  readonly dataFolder: string;
  readonly settings: ReadonlyMap<string, string>;
}

export function configurationOf(launch: Launch): Configuration {
  const { words, environment } = launch;
  const flags = settingsInFlags(words);
  const dataFolder =
    valueAfter('-D', words) ?? environment.PGDATA ?? environment.GAUSSDATA ?? IMAGE_DATA_FOLDER;
  const file = new Map(flags).get('config_file') ?? posix.join(dataFolder, 'postgresql.conf');
  const port = environment.GS_PORT ?? environment.PGPORT;
  const settings = new Map([
    ...(port ? [['port', port] as const] : []),
    // The official image appends this to the file with `echo -e`.
    ...settingsInText(environment.OTHER_PG_CONF?.replaceAll('\\n', '\n') ?? ''),
    ...settingsInFiles(file, launch),
    ...flags,
  ]);
  return { dataFolder, settings };
}

function valueAfter(flag: string, words: readonly string[]): string | undefined {
  return words.find((_, index) => words[index - 1] === flag);
}

/** `-c name=value`, `--name=value` and `-p PORT` of the server, and `-c "name = value"` of `gs_guc`. */
function settingsInFlags(words: readonly string[]): Setting[] {
  return words.flatMap((word, index): Setting[] => {
    if (words[index - 1] === '-p' && /^\d+$/.test(word)) return [['port', word]];
    const assignment = words[index - 1] === '-c' ? word : word.startsWith('--') ? word.slice(2) : '';
    const [, name, value = ''] = /^([\w-]+)\s*=\s*(.*)$/s.exec(assignment) ?? [];
    return name === undefined ? [] : [[name.toLowerCase().replaceAll('-', '_'), unquote(value)]];
  });
}

function settingsInFiles(path: string, launch: Launch, depth = 0): Setting[] {
  if (depth > MOST_INCLUDE_DEPTH) return [];
  return [...launch.filesAt(path)].flatMap(([file, text]) =>
    settingsInText(text).flatMap(([name, value]): Setting[] =>
      /^include(_if_exists|_dir)?$/.test(name)
        ? settingsInFiles(posix.resolve('/', posix.dirname(file), value), launch, depth + 1)
        : [[name, value]],
    ),
  );
}

/** The syntax of postgresql.conf: the equals sign is optional, and a quote within quotes is doubled or escaped. */
function settingsInText(text: string): Setting[] {
  const lines = text.matchAll(/^[ \t]*([\w.]+)[ \t]*=?[ \t]*('(?:[^'\\\n]|''|\\.)*'|[^\s#]+)/gm);
  return [...lines].map(([, name = '', value = '']) => [name.toLowerCase(), unquote(value)]);
}

function unquote(value: string): string {
  return /^'(.*)'$/s.exec(value)?.[1]?.replace(/'(')|\\(.)/g, '$1$2') ?? value;
}
