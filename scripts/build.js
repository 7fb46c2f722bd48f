// Compiles the source, then bundles the agent into one file that can be copied into a container.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { bundlePage } from './bundle-page.js';
import { copyGrammars } from './copy-grammars.js';
import { writeSchemas } from './write-schemas.js';

rmSync('dist', { recursive: true, force: true });
try {
  execFileSync(process.execPath, [createRequire(import.meta.url).resolve('typescript/bin/tsc')], {
    stdio: 'inherit',
  });
} catch {
  process.exit(1);
}
chmodSync('dist/cli/main.js', 0o755);
copyGrammars('dist/points/grammars');
await writeSchemas('dist/schemas');
await bundlePage('dist/report/page/browser');

await build({
  entryPoints: ['dist/campaign/agent/main.js'],
  outfile: 'dist/campaign/agent/bundle.mjs',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  // The CommonJS libraries in the bundle call require for Node's own modules.
  banner: {
    js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);",
  },
  logLevel: 'warning',
});
