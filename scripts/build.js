// Compiles the source into dist, with all that it reads at run time.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { bundlePage } from './bundle-page.js';
import { bundleCommand, bundleForContainer } from './bundle-programs.js';
import { copyGrammars } from './copy-grammars.js';
import { writeSchemas } from './write-schemas.js';

rmSync('dist', { recursive: true, force: true });
try {
  // Checking the types would double the wait of whoever installs from git, so scripts/lint does that.
  const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  execFileSync(process.execPath, [compiler, '--noCheck'], { stdio: 'inherit' });
} catch {
  process.exit(1);
}
copyGrammars('dist/points/grammars');
await writeSchemas('dist/schemas');
await bundlePage('dist/report/page/browser');
await bundleForContainer('dist/agent');
await bundleForContainer('dist/runtime/files/server');
await bundleForContainer('dist/runtime/clock/helper');
await bundleCommand('dist/cli');
chmodSync('dist/cli/main.js', 0o755);
