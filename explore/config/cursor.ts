/** The parser's place among the tokens, and the names that are in scope there. */
import { ATTRIBUTES, OTHER_PROTOCOLS_ATTRIBUTE } from './attributes.ts';
import type { Expression, Routine, Statement, Variable } from './syntax.ts';
import type { Place, Token } from './tokens.ts';

export type Meaning =
  | { readonly kind: 'constant'; readonly definition: Expression }
  | { readonly kind: 'variable'; readonly variable: Variable }
  | { readonly kind: 'routine'; readonly routine: Routine };

/** Syntax that BIRD accepts and this parser does not know. It matters only if a route reaches it. */
export class NotUnderstood extends Error {
  readonly place: Place;

  constructor(token: Token) {
    super(`the syntax at \`${token.text}\``);
    this.place = token;
  }
}

export class TokenCursor {
  index = 0;
  readonly #globals = new Map<string, Meaning>(
    Object.values(ATTRIBUTES).map((variable) => [variable.name, { kind: 'variable', variable }]),
  );
  readonly #scopes = [this.#globals];
  readonly #end: Token;

  constructor(private readonly tokens: readonly Token[]) {
    this.#end = { file: '', line: 0, ...tokens.at(-1), kind: 'end', text: '', gap: '' };
  }

  get isAtEnd(): boolean {
    return this.index >= this.tokens.length;
  }

  peek(ahead = 0): Token {
    return this.tokens[this.index + ahead] ?? this.#end;
  }

  next(): Token {
    const token = this.peek();
    if (token.kind === 'end') throw new NotUnderstood(token);
    this.index++;
    return token;
  }

  sees(...texts: readonly string[]): boolean {
    return texts.includes(this.peek().text);
  }

  /** Steps over these tokens, if they come next in this order. */
  take(...texts: readonly string[]): boolean {
    const isThere = texts.every((text, ahead) => this.peek(ahead).text === text);
    if (isThere) this.index += texts.length;
    return isThere;
  }

  expect(text: string): void {
    if (!this.take(text)) throw new NotUnderstood(this.peek());
  }

  name(): string {
    if (this.peek().kind !== 'word') throw new NotUnderstood(this.peek());
    return nameOf(this.next());
  }

  number(): number {
    if (this.peek().kind !== 'number') throw new NotUnderstood(this.peek());
    return Number(this.next().text);
  }

  /** Items parted by commas, up to and with `closer`. */
  list<Item>(closer: string, item: () => Item): Item[] {
    const items: Item[] = [];
    while (!this.take(closer)) {
      items.push(item());
      if (!this.sees(closer)) this.expect(',');
    }
    return items;
  }

  /** Stops before the first of `texts` that is not inside braces. */
  skipTo(...texts: readonly string[]): void {
    for (let depth = 0; !this.isAtEnd && (depth > 0 || !this.sees(...texts));) {
      const { text } = this.next();
      depth += Number(text === '{') - Number(text === '}');
    }
  }

  /** Steps over a pair of braces and all that is in them, if one comes next. */
  skipBraces(): boolean {
    if (!this.take('{')) return false;
    this.skipTo('}');
    return this.take('}');
  }

  /** If `read` fails, goes back, lets `skip` step over what it could not read, and returns that as unsupported. */
  attempt<Result>(read: () => Result, skip?: () => void): Result | (Statement & { kind: 'unsupported' }) {
    const start = this.index;
    try {
      return read();
    } catch (error) {
      if (!(error instanceof NotUnderstood)) throw error;
      this.index = start;
      skip?.();
      return { place: error.place, kind: 'unsupported', what: error.message };
    }
  }

  scoped<Result>(read: () => Result): Result {
    this.#scopes.push(new Map());
    try {
      return read();
    } finally {
      this.#scopes.pop();
    }
  }

  define(name: string, meaning: Meaning): void {
    this.#scopes.at(-1)?.set(name, meaning);
  }

  meaningOf(token: Token): Meaning | undefined {
    if (token.kind !== 'word') return undefined;
    const name = nameOf(token);
    const meaning = this.#scopes.findLast((scope) => scope.has(name))?.get(name);
    if (meaning || !OTHER_PROTOCOLS_ATTRIBUTE.test(name)) return meaning;
    return this.#globals.set(name, { kind: 'variable', variable: { name, type: 'any' } }).get(name);
  }
}

function nameOf({ text }: Token): string {
  return text.startsWith("'") ? text.slice(1, -1) : text;
}
