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

class Lanes {
  readonly #ids = new Map<string, string>();
  /** Of the declarations. */
  characters = 0;

  /** Names are only ever labels, so that a node called `end` is no keyword. */
  idOf(name: string): string {
    let id = this.#ids.get(name);
    if (id === undefined) {
      this.#ids.set(name, (id = `p${this.#ids.size + 1}`));
      this.characters += declaration(name, id).length;
    }
    return id;
  }

  inOrder(): [name: string, id: string][] {
    if (this.#ids.size === 0) this.idOf('cluster');
    return [...this.#ids].sort(([a], [b]) => byName(a, b));
  }
}

function declaration(name: string, id: string): string {
  return `  participant ${id} as ${escaped(name.trim() || '?')}\n`;
}

function statementOf(record: Folded, lanes: Lanes): string {
  const label = escaped(`${seconds(record.ms, 3)} ${describeContent(record)}`);
  if (!travels(record)) {
    const node = record.kind === 'fold' ? undefined : record.node;
    return `  Note over ${node === undefined ? ALL : lanes.idOf(node)}: ${label}\n`;
  }
  const [from, to] = endsOf(record).map((name) => lanes.idOf(name));
  const isReply = record.kind === 'message' ? record.message.endsWith('-reply') : record.kind === 'response';
  const isLost = record.kind === 'message' && record.deliveredMs === undefined;
  return `  ${from}${isReply ? '--' : '-'}${isLost ? 'x' : '>>'}${to}: ${label}\n`;
}

export async function drawDiagram(records: AsyncIterable<Folded>): Promise<MermaidDiagram> {
  const lanes = new Lanes();
  let body = '';
  let characters = 0;
  let cutAtMs: number | undefined;
  for await (const record of records) {
    const statement = statementOf(record, lanes);
    characters += statement.replace(ALL, 'p999,p999').length;
    if (characters + lanes.characters > MOST_CHARACTERS) {
      cutAtMs = record.ms;
      body += `  Note over ${ALL}: the trace goes on at ${seconds(cutAtMs, 3)}\n`;
      break;
    }
    body += statement;
  }
  const declared = lanes.inOrder();
  const outermost = new Set([declared[0]?.[1], declared.at(-1)?.[1]]);
  const head = declared.map(([name, id]) => declaration(name, id)).join('');
  return { text: `sequenceDiagram\n${head}${body.replaceAll(ALL, [...outermost].join(','))}`, cutAtMs };
}
