// Bundles the report page's script and style sheet, which go inline into every report.html.
import { appendFileSync } from 'node:fs';
import { build } from 'esbuild';
import { licencesIn } from './licences.js';

export async function bundlePage(folder) {
  const { metafile } = await build({
    entryPoints: ['report/page/browser/main.ts', 'report/page/browser/style.css'],
    outdir: folder,
    bundle: true,
    minify: true,
    format: 'esm',
    target: 'es2023',
    metafile: true,
    logLevel: 'warning',
  });
  appendFileSync(`${folder}/main.js`, licencesIn(metafile));
}
