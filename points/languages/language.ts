import type { Node } from 'web-tree-sitter';

/** How a call can be put in front of a statement: as its sibling, or only with new braces around both. */
export interface CallSlot {
  readonly before: Node;
  readonly needsBraces: boolean;
}

export interface Language {
  /** The name of the tree-sitter grammar. */
  readonly grammar: string;
  readonly extensions: readonly string[];
  readonly functionTypes: readonly string[];
  /** Gives nothing for a node that is not a statement. */
  slotOf(node: Node): CallSlot | undefined;
  /** Where the grammar gives a function no `name` field. */
  nameOf?(definition: Node): string | undefined;
  isTest(definition: Node): boolean;
  /** Whether the compiler may have to evaluate the function, which rules out a call of the client. */
  isConstant?(definition: Node): boolean;
  /** The client's function, and what ends a statement that has a line to itself. */
  readonly client: { readonly call: string; readonly terminator: string };
  /** The line that makes the client known, and the node that it follows: the top of the file, if there is none. */
  readonly clientImport?: { readonly line: string; after(root: Node): Node | undefined };
}

export function isField(node: Node, ...fields: string[]): boolean {
  return fields.some((field) => node.parent?.childForFieldName(field)?.id === node.id);
}

export function siblingSlot(before: Node): CallSlot {
  return { before, needsBraces: false };
}

export function bracedSlot(before: Node): CallSlot {
  return { before, needsBraces: true };
}
