import { createRequire } from 'node:module';
import { join } from 'node:path';
import type { Node, Parser } from 'web-tree-sitter';
import { EnvironmentError, messageOf } from '../../model/errors.ts';

/** The build copies them there. */
const GRAMMARS = join(
  createRequire(import.meta.url).resolve('conan-proxy/package.json'),
  '../dist/points/grammars',
);

const parsers = new Map<string, Parser>();

async function load(grammar: string): Promise<Parser> {
  // Imported late, so that the other commands do not pay for it.
  const { Language, Parser } = await import('web-tree-sitter');
  try {
    await Parser.init();
    return new Parser().setLanguage(await Language.load(join(GRAMMARS, `${grammar}.wasm`)));
  } catch (error) {
    throw new EnvironmentError(`cannot load the ${grammar} grammar: ${messageOf(error)}`);
  }
}

/** The tree lives in WebAssembly's memory and is freed on return, so `read` must keep no node. */
export async function withTree<Result>(
  grammar: string,
  text: string,
  read: (root: Node) => Result,
): Promise<Result> {
  const parser = parsers.get(grammar) ?? (await load(grammar));
  parsers.set(grammar, parser);
  const tree = parser.parse(text);
  if (!tree) throw new EnvironmentError(`the ${grammar} parser gave no tree`);
  try {
    return read(tree.rootNode);
  } finally {
    tree.delete();
  }
}
