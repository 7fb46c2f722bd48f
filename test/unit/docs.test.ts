/** Every relative link in the Markdown files leads to a file, and every anchor to a heading. */
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/files.ts';

const PAGES = execFileSync('git', ['ls-files', '*.md'], { cwd: ROOT, encoding: 'utf8' }).trim().split('\n');

function proseOf(path: string) {
  return readFileSync(path, 'utf8').replace(/^```.*?^```/gms, '');
}

/** As GitHub makes them from the headings. */
function anchorsOf(path: string) {
  return [...proseOf(path).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function resolves(link: string, page: string) {
  const [file, anchor] = link.split('#');
  const target = file ? join(dirname(page), file) : page;
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

test.for(PAGES)('the links in %s resolve', (name) => {
  const page = join(ROOT, name);
  const links = [...proseOf(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);
  expect(links.filter((link) => !resolves(link, page))).toEqual([]);
});

test('the README leads to every page of the manual', () => {
  const readme = proseOf(join(ROOT, 'README.md'));
  const manual = PAGES.filter((name) => name.startsWith('docs/'));
  expect(manual).not.toEqual([]);
  expect(manual.filter((name) => !readme.includes(`](${name})`))).toEqual([]);
});

test('the files that the architecture page names exist', () => {
  const page = proseOf(join(ROOT, 'docs/architecture.md'));
  const paths = [...page.matchAll(/`([\w-]+\/[\w/.-]*)`/g)].map(([, path]) => path);
  expect(paths.length).toBeGreaterThan(50);
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});
