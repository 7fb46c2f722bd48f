import type { Node } from 'web-tree-sitter';
import { bracedSlot, isField, siblingSlot, type Language, type CallSlot } from './language.ts';

const NOT_EXECUTED =
  /_(item|comment)$|^(use_declaration|extern_crate_declaration|macro_definition|empty_statement|label)$/;
const TEST_ATTRIBUTE = /^#\[\s*((\w+::)?(test|bench)\b|cfg\(\s*(all\(\s*)?test\b)/;

/** Attributes are the siblings in front of what they apply to. The nearest comes first. */
function attributesOf(node: Node): Node[] {
  const attributes = [];
  for (
    let at = node.previousNamedSibling;
    at?.type === 'attribute_item' || at?.isExtra;
    at = at.previousNamedSibling
  ) {
    if (!at.isExtra) attributes.push(at);
  }
  return attributes;
}

function slotOf(node: Node): CallSlot | undefined {
  if (NOT_EXECUTED.test(node.type)) return undefined;
  if (node.parent?.type === 'block') return siblingSlot(attributesOf(node).at(-1) ?? node);
  const isBareArm = node.parent?.type === 'match_arm' && isField(node, 'value') && node.type !== 'block';
  return isBareArm ? bracedSlot(node) : undefined;
}

function isTest(node: Node): boolean {
  return (
    attributesOf(node).some(({ text }) => TEST_ATTRIBUTE.test(text)) || (!!node.parent && isTest(node.parent))
  );
}

export const rust: Language = {
  grammar: 'rust',
  extensions: ['.rs'],
  functionTypes: ['function_item'],
  slotOf,
  isTest,
  isConstant: ({ children }) =>
    children.some(({ type, text }) => type === 'function_modifiers' && /\bconst\b/.test(text)),
  client: { call: 'conan_client::point', terminator: ';' },
};
