import type { Codec } from '../codecs/codec.ts';
import { CODECS } from '../codecs/index.ts';
import { TARGETS } from './index.ts';
import { loadPlugin } from './plugin.ts';
import type { PluginSource } from './plugin.ts';
import type { Target } from './target.ts';

/** Every system and codec that can be named. */
export interface Catalogue {
  readonly targets: readonly Target[];
  readonly codecs: readonly Codec[];
  /** Those that a plug-in supplied, which serve unless others are named. */
  readonly supplied: { readonly target?: Target; readonly codec?: Codec };
}

export async function openCatalogue(plugin?: PluginSource): Promise<Catalogue> {
  const supplied = plugin ? await loadPlugin(plugin) : {};
  const { target, codec } = supplied;
  return {
    targets: target ? [target, ...TARGETS] : TARGETS,
    codecs: [...new Set([codec, target?.codec, ...CODECS])].filter((each) => each !== undefined),
    supplied,
  };
}
