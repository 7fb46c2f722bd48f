import {
  isAlias,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  Parser,
  visit,
  type Document,
  type Pair,
  type YAMLMap,
} from 'yaml';
import type { z } from 'zod';
import { InputError, messageOf } from '../errors.ts';
import { validate } from './validate.ts';

export type Path = readonly PropertyKey[];

/** Compose files alias one block from every service, so the library's default of 100 is too low. */
const MOST_ALIAS_USES = 10_000;
const MOST_LEVELS = 100;
const MOST_VALUES = 1_000_000;

const TOO_MANY_ALIASES = `an anchor is used more than the limit of ${MOST_ALIAS_USES} times, counting aliases within aliases`;
const TOO_DEEP = `is nested deeper than the limit of ${MOST_LEVELS} levels`;

/** A parsed YAML file that can say on which line any of its values stands. Integers are `bigint`. */
export class YamlFile {
  readonly data: unknown;
  readonly #document: Document;
  readonly #lines = new LineCounter();

  constructor(
    readonly name: string,
    text: string,
    knownTags: readonly string[] = [],
  ) {
    if (isTooDeep(text)) throw new InputError(`${name}: ${TOO_DEEP}`);
    const options = { intAsBigInt: true, merge: true, prettyErrors: false, lineCounter: this.#lines };
    this.#document = parseDocument(text, options);
    const problem = [...this.#document.errors, ...this.#document.warnings].find(
      ({ code, pos }) => code !== 'TAG_RESOLVE_FAILED' || !knownTags.includes(text.slice(...pos)),
    );
    if (problem) {
      // Text that was pasted from a web page looks right, and the parser's own message does not help.
      const pasted = text.indexOf('\u00a0');
      const hint = pasted < 0 ? '' : ` (line ${this.#lines.linePos(pasted).line} has a no-break space)`;
      throw new InputError(`${name}:${this.#lines.linePos(problem.pos[0]).line}: ${problem.message}${hint}`);
    }
    try {
      this.data = this.#document.toJS({ maxAliasCount: MOST_ALIAS_USES });
      checkSize(this.data);
    } catch (error) {
      const cause = /alias count/.test(messageOf(error)) ? TOO_MANY_ALIASES : messageOf(error);
      throw new InputError(`${name}: ${cause}`);
    }
  }

  /** Checks `data` against a schema. The error names the line of the most telling problem. */
  read<Value>(schema: z.ZodType<Value>, data: unknown = this.data): Value {
    return validate(schema, data, (path, cause) => this.error(path, cause));
  }

  /** The paths of the mapping values that carry a tag. */
  pathsTagged(tag: string): Path[] {
    const paths: Path[] = [];
    visit(this.#document, {
      Pair(_, pair, ancestors) {
        if (isNode(pair.value) && pair.value.tag === tag) {
          paths.push([...ancestors, pair].filter(isPair).map(({ key }) => String(key)));
        }
      },
    });
    return paths;
  }

  error(path: Path, cause: string): InputError {
    return new InputError(`${this.name}:${this.locate(path).line}: ${cause}`);
  }

  /** The line of the deepest part of `path` that the file has, and how many parts that is. */
  locate(path: Path): { line: number; depth: number } {
    let node: unknown = this.#document.contents;
    let offset = startOf(node) ?? 0;
    let depth = 0;
    for (const part of path) {
      const parent = this.#resolve(node);
      const pair = isMap(parent) ? this.#findPair(parent, String(part)) : undefined;
      node = isSeq(parent) && typeof part === 'number' ? parent.items[part] : pair?.value;
      const start = startOf(pair?.key ?? node);
      if (start === undefined) break;
      offset = start;
      depth++;
    }
    return { line: Math.max(1, this.#lines.linePos(offset).line), depth };
  }

  #resolve(node: unknown): unknown {
    return isAlias(node) ? node.resolve(this.#document) : node;
  }

  #findPair(map: YAMLMap, key: string): Pair | undefined {
    const named = (name: string): Pair | undefined =>
      map.items.find((pair) => isScalar(pair.key) && pair.key.source === name);
    const merged = this.#resolve(named('<<')?.value);
    const bases = (isSeq(merged) ? merged.items : [merged]).map((base) => this.#resolve(base)).filter(isMap);
    return named(key) ?? bases.map((base) => this.#findPair(base, key)).find(Boolean);
  }
}

/** Building a document recurses, and V8 does not always survive the end of its stack. Parsing alone does not. */
function isTooDeep(text: string): boolean {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    // The document and a scalar are on the stack too.
    if (parser.stack.length > MOST_LEVELS + 2) return true;
  }
  return false;
}

/** Aliases share their values, so a small file can stand for endless data. */
function checkSize(data: unknown): void {
  let values = 0;
  const walk = (value: unknown, level: number): void => {
    if (level > MOST_LEVELS) throw new Error(TOO_DEEP);
    if (++values > MOST_VALUES) throw new Error(`stands for more than the limit of ${MOST_VALUES} values`);
    if (typeof value === 'object') for (const inner of Object.values(value ?? {})) walk(inner, level + 1);
  };
  walk(data, 0);
}

function startOf(node: unknown): number | undefined {
  return isNode(node) ? node.range?.[0] : undefined;
}
