// Bundles the report page's script and style sheet, which go inline into every report.html.
import { appendFileSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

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
  // People pass reports on, and the libraries' licences ask to go with every copy.
  const libraries = Object.keys(metafile.inputs).flatMap((path) => /.*node_modules\/[^/]+/.exec(path) ?? []);
  const licences = new Set(libraries.map((library) => readFileSync(`${library}/LICENSE`, 'utf8')));
  appendFileSync(`${folder}/main.js`, `/*\n${[...licences].join('\n').replaceAll('\r', '')}*/\n`);
}
