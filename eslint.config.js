import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// A folder imports only from the folders before it.
const layers = [
  'model',
  'codecs',
  'faults',
  'sequences',
  'checker',
  'protocols',
  'workloads',
  'fuzzer',
  'proxy',
  'targets',
  'deployment',
  'compose',
  'runtime',
  'agent',
  'campaign',
  'explore',
  'report',
  'points',
  'api',
  'cli',
];
const freeOfIo = layers.slice(0, layers.indexOf('proxy'));

function importRules(layer, position) {
  const later = layers.slice(position + 1);
  const patterns = [];
  if (later.length > 0) {
    patterns.push({
      regex: `^(\\.\\./)+(${later.join('|')})/`,
      message: `${layer}/ may import only from the folders before it: ${layers.join(', ')}.`,
    });
  }
  if (layer === 'runtime') {
    patterns.push({
      regex: '^(\\.\\./)+compose/',
      message: 'runtime/ works from the description in deployment/.',
    });
  }
  if (layer === 'compose') {
    patterns.push({ regex: '^node:child_process', message: 'compose/ reads files, and starts no process.' });
  }
  if (freeOfIo.includes(layer)) {
    patterns.push({ regex: '^node:(?!assert|crypto|util|zlib)', message: `${layer}/ does no I/O.` });
  }
  return { files: [`${layer}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  { ignores: ['dist', 'conan-runs', '.tools', 'clients/*/{build,target}'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { curly: ['error', 'multi-line'] } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: [...layers, 'clients'].map((folder) => `${folder}/**/*.ts`),
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      // This forbids the type `import('./a.ts').A`, which oxlint's check for cycles would not see.
      '@typescript-eslint/consistent-type-imports': 'error',
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unnecessary-condition': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
      'max-lines-per-function': ['error', 70],
    },
  },
  layers.map(importRules),
);
