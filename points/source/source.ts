/** Splits a file into functions and statements, and notes all that a proposal will need of each. */
import type { Node, Point as Position } from 'web-tree-sitter';
import type { Language, CallSlot } from '../languages/language.ts';
import { logAt, logNear, type LogStatement } from './log-statements.ts';
import { withTree } from './parser.ts';

export interface SourceStatement {
  /** Counted from 1, as editors do. Rows and columns count from 0. */
  readonly line: number;
  /** Where the client's call goes, and the closing brace if it needs braces. Absent where a call is not safe. */
  readonly insertion?: { readonly start: Position; readonly braceAt?: Position };
  /** What is logged whenever the statement runs. */
  readonly log?: LogStatement;
  /** The name under which the client already reports it. */
  readonly reportedAs?: string;
}

export interface SourceFunction {
  readonly name: string;
  readonly firstLine: number;
  readonly lines: readonly string[];
  /** At most one a line, in order. */
  readonly statements: readonly SourceStatement[];
}

export interface SourceText {
  /** Relative to the folder that was searched, with forward slashes. */
  readonly path: string;
  readonly text: string;
  /** Latin-1 keeps the bytes of any file that is not UTF-8. */
  readonly encoding: 'utf8' | 'latin1';
}

export interface SourceFile extends SourceText {
  readonly language: Language;
  readonly functions: readonly SourceFunction[];
  /** The row in front of which the client's import goes, unless the file has it. */
  readonly importRow?: number;
  /** The first lines of what the parser could not read outside any function. A function may hide there. */
  readonly unparsedLines: readonly number[];
}

export function splitSource(source: SourceText, language: Language): Promise<SourceFile> {
  return withTree(language.grammar, source.text, (root) => {
    const all = outermost(root.descendantsOfType([...language.functionTypes]));
    return {
      ...source,
      language,
      functions: all
        .filter((definition) => !language.isTest(definition))
        .map((definition) => readFunction(definition, language))
        .filter(({ statements }) => statements.length > 0),
      importRow: importRowOf(root, language),
      unparsedLines: outermost(root.descendantsOfType('ERROR'))
        .filter((error) => error.text.includes('{') && !all.some((definition) => contains(definition, error)))
        .map(({ startPosition }) => startPosition.row + 1),
    };
  });
}

export function statementsOf({ functions }: SourceFile): SourceStatement[] {
  return functions.flatMap(({ statements }) => statements);
}

function contains(outer: Node, inner: Node): boolean {
  return outer.startIndex <= inner.startIndex && inner.endIndex <= outer.endIndex;
}

/** A closure or a local class is read as part of the function around it. */
function outermost(nodesInOrder: readonly Node[]): Node[] {
  const kept: Node[] = [];
  for (const node of nodesInOrder) {
    const last = kept.at(-1);
    if (!last || !contains(last, node)) kept.push(node);
  }
  return kept;
}

function readFunction(definition: Node, language: Language): SourceFunction {
  const canCall = !language.isConstant?.(definition);
  const byRow = new Map<number, { node: Node; slot: CallSlot }>();
  const pending = [definition];
  for (let node = pending.pop(); node; node = pending.pop()) {
    for (const child of node.namedChildren.toReversed()) pending.push(child);
    const slot = language.slotOf(node);
    const rival = byRow.get(node.startPosition.row);
    // In `if (late) step_down();` it is the inner statement that changes the state.
    if (slot && (!rival || contains(rival.node, node))) byRow.set(node.startPosition.row, { node, slot });
  }
  const name = language.nameOf?.(definition) ?? definition.childForFieldName('name')?.text;
  return {
    name: name?.replace(/\s+/g, ' ') ?? 'anonymous',
    firstLine: definition.startPosition.row + 1,
    lines: definition.text.split('\n'),
    statements: [...byRow].map(([row, { node, slot }]) => ({
      line: row + 1,
      insertion: canCall ? insertionAt(node, slot) : undefined,
      log: slot.needsBraces ? logAt(node) : logNear(node),
      reportedAs: reportedName(node, language) ?? reportedName(slot.before.previousNamedSibling, language),
    })),
  };
}

function insertionAt(statement: Node, { before, needsBraces }: CallSlot): SourceStatement['insertion'] {
  // After a macro that the parser could not read, such as a loop's head, this may be a body and not a sibling.
  if (before.previousSibling?.hasError || (needsBraces && statement.hasError)) return undefined;
  return { start: before.startPosition, braceAt: needsBraces ? statement.endPosition : undefined };
}

function reportedName(statement: Node | null, { client }: Language): string | undefined {
  const text = statement?.text ?? '';
  return text.startsWith(`${client.call}(`) ? /^[^"]+"([\w.:/-]+)"\)/.exec(text)?.[1] : undefined;
}

function importRowOf(root: Node, { clientImport, client }: Language): number | undefined {
  if (!clientImport || root.text.includes(clientImport.line) || root.text.includes(`${client.call}(`)) {
    return undefined;
  }
  const after = clientImport.after(root);
  // An #include ends with its line break.
  return after ? after.startPosition.row + after.text.trimEnd().split('\n').length : 0;
}
