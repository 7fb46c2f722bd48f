/** What a router, or a fork of it, has in its tables. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parsePrefix, type Route } from '../../../model/bgp.ts';
import { quoteName, type BirdControl } from '../../clone/control.ts';
import type { Roa } from '../../config/syntax.ts';
import { decodeTableDump } from '../../files/mrt.ts';
import type { KnownRoas, Peering, Router } from '../../router.ts';
import type { ForkedClone } from '../fork/index.ts';
import { parseShownRoutes, type ShownRoute } from './shown-routes.ts';

/** The tables in which the peer's routes end up. */
export function tablesOf(router: Router, peering: Peering): string[] {
  return peering.families.flatMap((family) => router.destinationsOf(peering, family));
}

/** All their routes, or those of one protocol. */
export async function showRoutes(
  control: BirdControl,
  tables: readonly string[],
  protocol?: string,
): Promise<ShownRoute[]> {
  if (tables.length === 0) return [];
  const scope = tables.map((table) => `table ${quoteName(table)}`).join(' ');
  const only = protocol === undefined ? '' : ` protocol ${quoteName(protocol)}`;
  return parseShownRoutes(await control.run(`show route ${scope} all${only}`));
}

/** Much quicker than `showRoutes`, but it writes files, and so is only for a clone. */
export async function dumpRoutes(
  { control, folder }: ForkedClone,
  tables: readonly string[],
): Promise<Route[]> {
  const dumps: Buffer[] = [];
  for (const table of tables) {
    const file = `${dumps.length}.mrt`;
    await control.run(`mrt dump table ${quoteName(table)} to "${file}"`);
    dumps.push(readFileSync(join(folder, file)));
  }
  return dumps.flatMap((dump) => [...decodeTableDump(dump)]);
}

/** Those that the configuration does not give, as when they come from an RPKI cache. */
export async function showRoas(control: BirdControl, router: Router): Promise<KnownRoas> {
  const names = router.configuration.protocols.flatMap(({ channels }) =>
    [...channels]
      .filter(([kind]) => kind.startsWith('roa'))
      .map(([kind, channel]) => router.tableOf(channel, kind)),
  );
  const roas = new Map<string, Roa[]>();
  for (const name of new Set(names)) {
    if (router.roaTable(name).isComplete) continue;
    roas.set(name, (await control.run(`show route table ${quoteName(name)}`)).flatMap(parseRoa));
  }
  return roas;
}

function parseRoa(line: string): Roa[] {
  const [, network = '', longest, as] = /^(\S+)-(\d+) AS(\d+)/.exec(line) ?? [];
  const prefix = parsePrefix(network);
  return prefix ? [{ prefix, longest: Number(longest), as: Number(as) }] : [];
}
