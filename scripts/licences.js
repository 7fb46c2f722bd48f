import { readdirSync, readFileSync } from 'node:fs';

/** A comment with the licences of the libraries in a bundle, which ask to go with every copy. */
export function licencesIn(metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => /.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  );
  const texts = [...new Set(folders)].flatMap((folder) =>
    readdirSync(folder)
      .filter((name) => /^licen[cs]e/i.test(name))
      .map((name) => readFileSync(`${folder}/${name}`, 'utf8')),
  );
  return `/*\n${[...new Set(texts)].join('\n').replaceAll('\r', '').replaceAll('*/', '* /')}*/\n`;
}
