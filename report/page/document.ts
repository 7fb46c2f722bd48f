import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { constants, gzipSync } from 'node:zlib';
import type { Page } from './data.ts';

/** By this a later `report` knows that it may replace the file. */
export const OPENING = '<!doctype html>\n<!-- Written by conan-proxy report. -->\n';

/**
 * The whole page as one file. Nothing from the run is in its markup: the data is gzip in base64, which can close no
 * tag. The policy allows our own script and style sheet by their hashes, and no request and no HTML from a string.
 */
export function documentOf(page: Page): string {
  const [script, style] = [bundled('main.js'), bundled('style.css')];
  const policy = [
    "default-src 'none'",
    `script-src ${sourceOf(script)}`,
    `style-src ${sourceOf(style)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join('; ');
  const data = gzipSync(JSON.stringify(page), { level: constants.Z_BEST_SPEED }).toString('base64');
  return `${OPENING}<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>conan-proxy report</title>
<style>${style}</style>
</head>
<body>
<main>This report is drawn by its script. If this line stays, save the file and open it in a browser.</main>
<script id="data" type="application/gzip">${data}</script>
<script type="module">${script}</script>
</body>
</html>
`;
}

function bundled(name: string): string {
  return readFileSync(new URL(`browser/${name}`, import.meta.url), 'utf8');
}

function sourceOf(text: string): string {
  return `'sha256-${hash('sha256', text, 'base64')}'`;
}
