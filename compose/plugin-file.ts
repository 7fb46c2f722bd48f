/** A plug-in's file, bundled with all that it imports, so that it runs where the user's files are not. */
import { createRequire } from 'node:module';
import { basename, dirname, resolve } from 'node:path';
import type * as Esbuild from 'esbuild';
import { InputError } from '../model/errors.ts';
import type { PluginSource } from '../targets/plugin.ts';
import { readUserFile } from './read-file.ts';

/** The CommonJS packages in a bundle call `require` for Node's own modules. */
const BANNER = "var require = (await import('node:module')).createRequire('/');";

export interface Bundle {
  readonly text: string;
  /** The user's own files in it, as written: all but the packages. */
  readonly ownText: string;
}

export function readPlugin(path: string): PluginSource {
  return { path, text: bundleOf(path)?.text ?? readUserFile(path) };
}

/** Nothing for a plug-in that imports only Node's own modules, as a bundle does. It runs as it was written. */
export function bundleOf(path: string): Bundle | undefined {
  const contents = readUserFile(path);
  const folder = dirname(resolve(path));
  // Loaded only here, since most commands meet no plug-in.
  const { buildSync } = createRequire(import.meta.url)('esbuild') as typeof Esbuild;
  try {
    const { outputFiles, metafile } = buildSync({
      stdin: { contents, resolveDir: folder, sourcefile: basename(path) },
      absWorkingDir: folder,
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner: { js: BANNER },
      write: false,
      metafile: true,
      logLevel: 'silent',
    });
    const [output] = outputFiles;
    const inputs = Object.keys(metafile.inputs);
    if (!output || inputs.length === 1) return undefined;
    const own = inputs.filter((input) => !/(^|\/)node_modules\/|^<data:/.test(input));
    return {
      text: output.text,
      ownText: own.map((input) => readUserFile(resolve(folder, input))).join('\n'),
    };
  } catch (error) {
    const [first] = (error as Partial<Esbuild.BuildFailure>).errors ?? [];
    if (!first) throw error;
    const place = first.location ? `${first.location.file}:${first.location.line}: ` : '';
    throw new InputError(`the plug-in ${path}: ${place}${first.text}`);
  }
}
