import { siblingSlot, type Language } from './language.ts';

const STATEMENT = /^(?!labeled|empty)\w+_statement$|^(short_)?var_declaration$/;
const BREAKABLE = /^(for|select|\w+_switch)_statement$/;

export const go: Language = {
  grammar: 'go',
  extensions: ['.go'],
  functionTypes: ['function_declaration', 'method_declaration', 'func_literal'],
  slotOf(node) {
    const { parent } = node;
    if (!parent || !STATEMENT.test(node.type)) return undefined;
    if (parent.type === 'statement_list') return siblingSlot(node);
    if (parent.type !== 'labeled_statement') return undefined;
    // `break LABEL` needs the label to stay on its loop.
    return siblingSlot(BREAKABLE.test(node.type) ? parent : node);
  },
  isTest: (definition) =>
    /\btesting\.(T|B|F|TB)\b/.test(definition.childForFieldName('parameters')?.text ?? ''),
  client: { call: 'conan.Point', terminator: '' },
  clientImport: {
    line: 'import "conan"',
    after: (root) => root.children.findLast(({ type }) => /^(package_clause|import_declaration)$/.test(type)),
  },
};
