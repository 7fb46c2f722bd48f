import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, ROOT } from '../support/files.ts';

test.for([
  ['no cycle', 'export type B = string;', 0],
  ['a cycle of types', "import type { A } from './a.ts';\nexport type B = A[];", 1],
  ['a cycle through a re-export', "export type { A as B } from './a.ts';", 1],
] as const)('the linter judges %s', ([, second, status]) => {
  const cwd = folderWith({
    'a.ts': "import type { B } from './b.ts';\nexport type A = B[];",
    'b.ts': second,
  });
  const args = ['--config', join(ROOT, '.oxlintrc.json')];
  const result = spawnSync(join(ROOT, 'node_modules/.bin/oxlint'), args, { cwd, encoding: 'utf8' });
  expect([result.status, result.stdout.includes('no-cycle')]).toEqual([status, status === 1]);
});
