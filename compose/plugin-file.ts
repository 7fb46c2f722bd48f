/** A plug-in's file, bundled with all that it imports. */
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';
import type * as Esbuild from 'esbuild';
import { InputError } from '../model/errors.ts';
import type { PluginSource } from '../targets/plugin.ts';
import { readUserFile } from './read-file.ts';

/** The CommonJS packages in a bundle call `require` for Node's own modules. A bundle of a bundle has this line twice. */
const BANNER = "var require = (await import('node:module')).createRequire('/');";

/** One that imports only Node's own modules stays as it was written. */
export function readPlugin(path: string): PluginSource {
  const text = readUserFile(path);
  const folder = dirname(resolve(path));
  // It is loaded only here, since most commands meet no plug-in.
  const { buildSync } = createRequire(import.meta.url)('esbuild') as typeof Esbuild;
  try {
    const { outputFiles, metafile } = buildSync({
      stdin: { contents: text, resolveDir: folder, sourcefile: resolve(path) },
      absWorkingDir: folder,
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner: { js: BANNER },
      write: false,
      metafile: true,
      logLevel: 'silent',
    });
    const hasImports = Object.keys(metafile.inputs).length > 1;
    return { path, text: hasImports ? (outputFiles[0]?.text ?? text) : text };
  } catch (error) {
    const [first] = (error as Partial<Esbuild.BuildFailure>).errors ?? [];
    if (!first) throw error;
    const place = first.location ? `${first.location.file}:${first.location.line}: ` : '';
    throw new InputError(`the plug-in ${path}: ${place}${first.text}`);
  }
}
