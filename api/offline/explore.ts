import { exploreRouter } from '../../explore/exploration.ts';
import { readRouter } from '../../explore/files/configuration.ts';
import { readGrants } from '../../explore/files/grants.ts';
import { readTable } from '../../explore/files/table.ts';
import { exploreLive, isLive } from '../../explore/live/index.ts';
import type { LiveRouterOptions } from '../../explore/live/messages.ts';
import { replayCheckpoint } from '../../explore/replay/index.ts';
import type { ExplorationResult } from '../../explore/result.ts';
import { InputError } from '../../model/errors.ts';
import type { CommonOptions } from '../options.ts';

export interface ExploreOptions extends CommonOptions, LiveRouterOptions {
  /** BIRD's configuration file. */
  readonly birdConfig?: string;
  /** The name of the BGP protocol whose UPDATEs are explored. */
  readonly peer: string;
  /** An MRT dump, or lines of `PREFIX AS AS...`. */
  readonly table?: string;
  /** Files with lines of `PREFIX-PATTERN [ORIGIN-AS]`, or bgpq4's output for BIRD. */
  readonly entitled?: string;
  readonly anycast?: string;
}

/** Finds the routes that a BIRD router would wrongly accept from one peer. */
export async function explore(options: ExploreOptions): Promise<ExplorationResult> {
  const { entitled, anycast, birdConfig, peer, signal, onEvent } = options;
  const rules = {
    entitled: entitled === undefined ? undefined : readGrants(entitled),
    anycast: anycast === undefined ? undefined : readGrants(anycast),
  };
  if (isLive(options)) return exploreLive(options, rules);
  if (birdConfig === undefined) {
    throw new InputError('name what to explore, with --bird-config, --bird-socket or --router');
  }
  const router = await readRouter(birdConfig, signal);
  // A wrong name is reported before a large table is read.
  router.peering(peer);
  const table = options.table === undefined ? undefined : readTable(options.table);
  const checkpoint = replayCheckpoint(router, table);
  const result = await exploreRouter({ router, peer, table, ...rules, checkpoint, signal });
  onEvent?.({ kind: 'exploration', ...result });
  return result;
}
