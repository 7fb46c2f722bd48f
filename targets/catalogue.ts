import type { Codec } from '../codecs/codec.ts';
import { grpcCodec, grpcCodecOf } from '../codecs/grpc/index.ts';
import type { GrpcDescription } from '../codecs/grpc/settings.ts';
import { CODECS } from '../codecs/index.ts';
import { TARGETS } from './index.ts';
import { adoptFault } from './plugin-faults.ts';
import { loadPlugin, type LoadedPlugin, type PluginSource } from './plugin.ts';
import type { Target } from './target.ts';

/** Every system and codec that can be named. */
export interface Catalogue {
  readonly targets: readonly Target[];
  readonly codecs: readonly Codec[];
  /** Those that a plug-in supplied, which serve unless others are named. */
  readonly supplied: Pick<LoadedPlugin, 'target' | 'codec' | 'workloads'>;
}

export async function openCatalogue(plugin?: PluginSource, grpc?: GrpcDescription): Promise<Catalogue> {
  const supplied: Partial<LoadedPlugin> = plugin ? await loadPlugin(plugin) : {};
  const { workloads } = supplied;
  // A plug-in may name the toolkit's gRPC codec, which knows nothing of x-conan.
  const ownGrpc = grpcCodecOf(grpc);
  const described = (codec: Codec): Codec => (codec === grpcCodec ? ownGrpc : codec);
  const codec = supplied.codec && described(supplied.codec);
  const faults = Object.entries(supplied.faults ?? {}).map(([kind, fault]) => adoptFault(kind, fault));
  const extended = (system: Target): Target => ({
    ...system,
    codec: described(system.codec),
    // A system with no workload has no client either.
    workloads: Object.keys(system.workloads).length > 0 ? { ...system.workloads, ...workloads } : {},
    faults: [...(system.faults ?? []), ...faults],
  });
  const target = supplied.target && extended(supplied.target);
  return {
    targets: [...(target ? [target] : []), ...TARGETS.map(extended)],
    codecs: [...new Set([codec, target?.codec, ...CODECS.map(described)])].filter(
      (each) => each !== undefined,
    ),
    supplied: { target, codec, workloads },
  };
}
