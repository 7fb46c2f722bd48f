/** A trace as a Mermaid sequence diagram. */
import { byName } from '../../model/parsing/names.ts';
import { seconds } from '../../model/words.ts';
import type { Folded } from './fold.ts';
import { oneLine } from './lines.ts';
import { describeContent, endsOf, travels } from './words.ts';

/** Mermaid refuses a diagram of more than 50,000 characters. This leaves room for the last note. */
const MOST_CHARACTERS = 49_000;

/** A note that belongs to no node spans them all, which are known only at the end. */
const ALL = '\0';

export interface MermaidDiagram {
  readonly text: string;
  /** The time of the first record that did not fit, if one did not. */
  readonly cutAtMs?: number;
}

/** All that could be syntax, markup or a formula becomes a character code. */
function escaped(text: string): string {
  return oneLine(text)
    .replaceAll('  ', ' ')
    .replace(/[^\p{L}\p{N} .,=()[\]/-]/gu, (character) => `#${character.codePointAt(0)};`);
}

function declaration(name: string, id: string): string {
  return `  participant ${id} as ${escaped(name.trim() || '?')}\n`;
}

function statementOf(record: Folded, laneOf: (name: string) => string): string {
  const label = escaped(`${seconds(record.ms, 3)} ${describeContent(record)}`);
  if (!travels(record)) {
    const node = record.kind === 'fold' ? undefined : record.node;
    return `  Note over ${node === undefined ? ALL : laneOf(node)}: ${label}\n`;
  }
  const [from, to] = endsOf(record).map(laneOf);
  const isReply = record.kind === 'message' ? record.message.endsWith('-reply') : record.kind === 'response';
  const isLost = record.kind === 'message' && record.deliveredMs === undefined;
  return `  ${from}${isReply ? '--' : '-'}${isLost ? 'x' : '>>'}${to}: ${label}\n`;
}

export async function drawDiagram(records: AsyncIterable<Folded>): Promise<MermaidDiagram> {
  // Names are only ever labels of these ids, so that a node called `end` is no keyword.
  const ids = new Map<string, string>();
  let characters = 0;
  const laneOf = (name: string): string => {
    const id = ids.get(name) ?? `p${ids.size + 1}`;
    if (!ids.has(name)) characters += declaration(name, id).length;
    ids.set(name, id);
    return id;
  };
  let body = '';
  let cutAtMs: number | undefined;
  for await (const record of records) {
    const statement = statementOf(record, laneOf);
    characters += statement.replace(ALL, 'p999,p999').length;
    if (characters > MOST_CHARACTERS) {
      cutAtMs = record.ms;
      body += `  Note over ${ALL}: the trace goes on at ${seconds(cutAtMs, 3)}\n`;
      break;
    }
    body += statement;
  }
  if (ids.size === 0) laneOf('cluster');
  const declared = [...ids].sort(([a], [b]) => byName(a, b));
  const outermost = new Set([declared[0]?.[1], declared.at(-1)?.[1]]);
  const head = declared.map(([name, id]) => declaration(name, id)).join('');
  return { text: `sequenceDiagram\n${head}${body.replaceAll(ALL, [...outermost].join(','))}`, cutAtMs };
}
