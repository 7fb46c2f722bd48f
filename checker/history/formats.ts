/** The forms in which a history is written: our JSON lines, and Jepsen's three files. */
import { stripVTControlCharacters } from 'node:util';
import { InputError } from '../../model/errors.ts';
import type { HistoryLine } from '../linearizability/operations.ts';
import { parseEdn, tokensOf } from './edn.ts';
import { checkEvent } from './event.ts';
import { parseJsonEvent } from './json.ts';

export type OnEvent = (event: HistoryLine, line: number) => void;

/** Takes a file's lines in turn, without the blank ones. Both methods throw for bad input. */
export interface HistoryReader {
  read(text: string, line: number): void;
  end?(): void;
}

const STARTS_JSON = /^[\s[]*\{\s*"/;
const STARTS_EDN = /^[\s[(]*([{;#\])]|$)/;

/** Process, type, f, and the rest: the value, and perhaps an error. */
const OPERATION = /^\s*:?(\S+)\s+:(invoke|ok|fail|info)\s+:?(\S+)\s+(.*)/;

/** Whatever the layout of the log, an operation follows the name of one of these loggers. */
const LOGGER = /\bjepsen\.(?:util|print)(?::| -)?\s/;

/** What may stand between the maps of a history, apart from a tag. */
const SEPARATORS = [' ', '[', ']', '(', ')'];

const NANOSECONDS_A_MILLISECOND = 1e6;

/** The first line tells the format, since people rename files. */
export function readerFor(firstLine: string, onEvent: OnEvent): HistoryReader {
  if (STARTS_JSON.test(firstLine)) return { read: (text, line) => onEvent(parseJsonEvent(text), line) };
  if (STARTS_EDN.test(firstLine)) return ednReader(onEvent);
  return OPERATION.test(firstLine) ? textReader(onEvent) : logReader(onEvent);
}

/** `history.edn`: maps, bare or in one vector or list. */
function ednReader(onEvent: OnEvent): HistoryReader {
  let tokens: string[] = [];
  let firstLine = 0;
  let depth = 0;
  const endMap = (): void => {
    const record = parseEdn(tokens) as Record<string, unknown> | null;
    tokens = [];
    // `#_` comments a map out.
    if (record === null) return;
    if (typeof record.time === 'number') record.ms = record.time / NANOSECONDS_A_MILLISECOND;
    onEvent(checkEvent(record), firstLine);
  };
  return {
    read(text, line) {
      for (const token of tokensOf(`${text}\n`)) {
        if (depth === 0 && SEPARATORS.includes(token)) continue;
        const startsEvent = token === '{' || /^#./.test(token);
        if ((depth === 0 && !startsEvent) || token === ':') {
          throw new InputError(
            'expected maps such as {:process 1, :type :invoke, :f :read}, or one JSON event a line',
          );
        }
        if (tokens.push(token) === 1) firstLine = line;
        if (token === '{') depth++;
        if (token === '}' && --depth === 0) endMap();
      }
    },
    end() {
      if (tokens.length > 0) throw new InputError(`the map of line ${firstLine} is not closed`);
    },
  };
}

/** `history.txt`: an operation a line. An error is printed as it is, so it may run on over further lines. */
function textReader(onEvent: OnEvent): HistoryReader {
  let mayRunOn = false;
  return {
    read(text, line) {
      const event = parseOperation(text);
      if (event) {
        mayRunOn = event.error !== undefined;
        onEvent(event, line);
      } else if (!mayRunOn) {
        throw new InputError('expected a process, a type, an f and a value, such as "0 :invoke :write 3"');
      }
    },
  };
}

/** `jepsen.log`: the lines of `history.txt`, among all else that a test logs. */
function logReader(onEvent: OnEvent): HistoryReader {
  let isHistory = false;
  return {
    read(coloured, line) {
      const text = stripVTControlCharacters(coloured);
      const logger = LOGGER.exec(text);
      const event = logger && parseOperation(text.slice(logger.index + logger[0].length));
      if (!event) return;
      isHistory = true;
      onEvent(event, line);
    },
    end() {
      if (isHistory) return;
      throw new InputError(
        "expected one JSON event a line, or Jepsen's history.edn, history.txt or jepsen.log",
      );
    },
  };
}

function parseOperation(text: string): HistoryLine | undefined {
  const [, name, type, f, rest = ''] = OPERATION.exec(text.trimEnd()) ?? [];
  if (name === undefined) return undefined;
  const [value = '', error] = rest.split('\t');
  const process = /^\d+$/.test(name) ? Number(name) : name;
  return checkEvent({ process, type, f, value: parseEdn(tokensOf(value)), error: error?.replace(/^:/, '') });
}
