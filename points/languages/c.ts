import type { Node } from 'web-tree-sitter';
import { bracedSlot, isField, siblingSlot, type Language, type CallSlot } from './language.ts';

const STATEMENT = /^(?!labeled|compound|case|attributed)\w+_statement$|^(declaration|for_range_loop)$/;
const SEQUENCE = /^(compound_statement|case_statement|preproc_(if|el)\w*)$/;
const TEST_MACRO = /^(TYPED_)?TEST(_[FP]|_CASE)?$/;

function slotOf(node: Node): CallSlot | undefined {
  const { parent } = node;
  if (!parent || !STATEMENT.test(node.type)) return undefined;
  if (SEQUENCE.test(parent.type)) return siblingSlot(node);
  if (parent.type === 'labeled_statement') {
    return SEQUENCE.test(parent.parent?.type ?? '') ? siblingSlot(node) : bracedSlot(node);
  }
  const isBody =
    parent.type === 'else_clause' ? node.type !== 'if_statement' : isField(node, 'consequence', 'body');
  return isBody ? bracedSlot(node) : undefined;
}

function nameOf(definition: Node): string | undefined {
  const [declarator] =
    definition.childForFieldName('declarator')?.descendantsOfType('function_declarator') ?? [];
  return declarator?.childForFieldName('declarator')?.text;
}

export const c: Language = {
  grammar: 'c',
  extensions: ['.c'],
  functionTypes: ['function_definition'],
  slotOf,
  nameOf,
  isTest: (definition) => TEST_MACRO.test(nameOf(definition) ?? ''),
  isConstant: (definition) => definition.children.some(({ text }) => /^const(expr|eval)$/.test(text)),
  client: { call: 'conan_point', terminator: ';' },
  clientImport: {
    line: '#include "conan.h"',
    // Feature macros and precompiled headers must stay first, and an include under an #if may not count.
    after(root) {
      const [firstFunction] = root.descendantsOfType('function_definition');
      return root.children.findLast(
        ({ type, endIndex }) => type === 'preproc_include' && endIndex <= (firstFunction?.startIndex ?? 0),
      );
    },
  },
};

/** A header may be either language, and this grammar reads nearly all C. */
export const cpp: Language = {
  ...c,
  grammar: 'cpp',
  extensions: ['.cc', '.cpp', '.cxx', '.h', '.hh', '.hpp', '.hxx'],
};
