// The programs that are bundled: the agent and the file server, to be copied into containers, and the command, to start quickly.
import { appendFileSync, readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { build } from 'esbuild';
import { licencesIn } from './licences.js';

const FOR_NODE = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  metafile: true,
  // The CommonJS libraries in a bundle call require for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
};

/** These have many files, and none that they look for at run time. */
const SLOW_TO_LOAD = ['zod', 'yaml', 'diff', 'd3-array', '@exodus/bytes'];

export async function bundleForContainer(folder) {
  const outfile = `${folder}/bundle.mjs`;
  const { metafile } = await build({ ...FOR_NODE, entryPoints: [`${folder}/main.js`], outfile });
  appendFileSync(outfile, licencesIn(metafile));
}

/** Node takes longer to find and link hundreds of modules than to run most commands. */
export async function bundleCommand(folder) {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const { metafile } = await build({
    ...FOR_NODE,
    entryPoints: [`${folder}/main.js`],
    outdir: folder,
    allowOverwrite: true,
    splitting: true,
    external: Object.keys(dependencies).filter((name) => !SLOW_TO_LOAD.includes(name)),
    plugins: [keepingOwnPaths(folder)],
  });
  appendFileSync(`${folder}/main.js`, licencesIn(metafile));
}

/** Our modules find the agent, the page and other files from where they themselves lie. */
function keepingOwnPaths(bundleFolder) {
  const load = ({ path }) => {
    if (relative('dist', path).startsWith('..')) return undefined;
    const own = `new URL(${JSON.stringify(relative(bundleFolder, path))}, import.meta.url).href`;
    return { contents: readFileSync(path, 'utf8').replaceAll('import.meta.url', own) };
  };
  return { name: 'own-paths', setup: (bundler) => bundler.onLoad({ filter: /\.js$/ }, load) };
}
