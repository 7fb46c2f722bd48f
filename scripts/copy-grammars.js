// The grammars' packages take 84 MB, mostly C source and native builds. Users need only the 6 MB of WebAssembly.
import { copyFileSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

export function copyGrammars(folder) {
  mkdirSync(folder, { recursive: true });
  for (const grammar of ['go', 'c', 'cpp', 'java', 'rust']) {
    const name = `tree-sitter-${grammar}`;
    const installed = dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
    copyFileSync(join(installed, `${name}.wasm`), join(folder, `${grammar}.wasm`));
    copyFileSync(join(installed, 'LICENSE'), join(folder, `${grammar}.LICENSE`));
  }
}
