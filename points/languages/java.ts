import type { Node } from 'web-tree-sitter';
import { bracedSlot, isField, siblingSlot, type Language, type CallSlot } from './language.ts';

const STATEMENT = /^(?!labeled)\w+_statement$|^(local_variable_declaration|switch_expression)$/;
const SEQUENCE = /^(block|constructor_body|switch_block_statement_group)$/;

function slotOf(node: Node): CallSlot | undefined {
  const { parent } = node;
  if (!parent || !STATEMENT.test(node.type)) return undefined;
  if (SEQUENCE.test(parent.type)) return siblingSlot(node);
  if (parent.type === 'labeled_statement') {
    // `continue LABEL` needs the label to stay on its loop.
    return SEQUENCE.test(parent.parent?.type ?? '') ? siblingSlot(parent) : bracedSlot(parent);
  }
  if (parent.type === 'switch_rule') {
    // Where the switch has a value, braces would lose it.
    return SEQUENCE.test(parent.parent?.parent?.parent?.type ?? '') ? bracedSlot(node) : undefined;
  }
  if (parent.type === 'lambda_expression') return undefined;
  const isElse =
    isField(node, 'alternative') && parent.type === 'if_statement' && node.type !== 'if_statement';
  const isBody = isField(node, 'consequence', 'body') && parent.type.endsWith('_statement');
  return isElse || isBody ? bracedSlot(node) : undefined;
}

export const java: Language = {
  grammar: 'java',
  extensions: ['.java'],
  functionTypes: [
    'method_declaration',
    'constructor_declaration',
    'compact_constructor_declaration',
    'static_initializer',
    'lambda_expression',
  ],
  slotOf,
  isTest: ({ firstChild }) =>
    firstChild?.type === 'modifiers' && /@(Parameterized)?Test\b/.test(firstChild.text),
  client: { call: 'Conan.point', terminator: ';' },
  clientImport: {
    line: 'import conanproxy.Conan;',
    after: (root) => root.children.findLast(({ type }) => /^(package|import)_declaration$/.test(type)),
  },
};
