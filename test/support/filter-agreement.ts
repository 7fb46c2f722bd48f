/** Puts random filters and routes to our interpreter and to real BIRD, and compares every verdict. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { RouteTester } from '../../explore/clone/route-tester.ts';
import { readRouter } from '../../explore/files/configuration.ts';
import { analyse } from '../../explore/filter/analysis.ts';
import { replayCheckpoint } from '../../explore/replay/index.ts';
import { witnessOf } from '../../explore/result.ts';
import { likelyRoute } from '../../explore/seeds.ts';
import { FALSE, type Bdd } from '../../explore/symbolic/bdd.ts';
import type { RouteSpace } from '../../explore/symbolic/space.ts';
import { TooHard } from '../../explore/symbolic/too-hard.ts';
import { Random } from '../../model/random.ts';
import { FAMILIES } from '../../model/bgp.ts';
import { FilterWriter, LOCAL_AS, randomRoas, randomRoute } from './random-filters.ts';

/** One clone serves them all, a filter to a peering. */
export const FILTERS_A_SEED = 20;
const RANDOM_ROUTES = 100;
const OPTIONS = [
  '',
  '',
  'enforce first as;',
  'allow as sets off;',
  'allow bgp_local_pref;',
  'multihop;',
  'default bgp_local_pref 3;',
];

function randomConfiguration(random: Random): string {
  const peers = Array.from({ length: FILTERS_A_SEED }, (_, index) => {
    const isInternal = random.chance(0.15);
    const channel = `{ import filter f${index}; export none; };`;
    return `${new FilterWriter(random, `f${index}`).write()}
protocol bgp peer${index} {
  local as ${LOCAL_AS}; neighbor 10.100.0.${index + 1} as ${isInternal ? LOCAL_AS : 64500}; ${isInternal ? '' : random.pick(OPTIONS)}
  ipv4 ${channel} ipv6 ${channel}
}`;
  });
  return `router id 10.0.0.1; attribute int colour; roa4 table roas4; roa6 table roas6;
protocol static { roa4; ${randomRoas(random, 'ipv4')} }
protocol static { roa6; ${randomRoas(random, 'ipv6')} }
${peers.join('\n')}\n`;
}

/** A solver that gives up rules nothing out. */
function isRuledOut(space: RouteSpace, leaf: Bdd): boolean {
  try {
    return space.prefixesOf(leaf) === FALSE;
  } catch (error) {
    if (error instanceof TooHard) return false;
    throw error;
  }
}

/** Leaves the configuration in `folder`, where a disagreement can be looked into. */
export async function compareWithBird(seed: number, folder: string) {
  const random = new Random(seed);
  const path = join(folder, `${seed}.conf`);
  writeFileSync(path, randomConfiguration(random));
  const router = await readRouter(path);
  const tally = { accepted: 0, rejected: 0, undecided: 0, disagreements: [] as object[] };
  const clone = await replayCheckpoint(router).clone('peer0', new AbortController().signal);
  try {
    for (const peering of router.peerings) {
      for (const family of FAMILIES) {
        const { space, accepted, undecided, samples } = analyse(
          router,
          peering,
          likelyRoute(peering, family),
        );
        const all = [
          ...samples,
          ...Array.from({ length: RANDOM_ROUTES }, () => randomRoute(random, family, peering.remoteAs)),
        ];
        const routes = all.filter((route) => !space.has(undecided, route));
        tally.undecided += all.length - routes.length;
        const byBird = await new RouteTester(
          clone,
          peering.name,
          router.destinationsOf(peering, family),
        ).accepted(routes);
        for (const route of routes) {
          const isAccepted = byBird.has(route);
          tally[isAccepted ? 'accepted' : 'rejected']++;
          // A count of prefixes rests on the solver too, which must not rule out one that BIRD has just accepted.
          const isCounted = !isAccepted || !isRuledOut(space, space.trie.leafAt(accepted, route.prefix));
          if (space.has(accepted, route) === isAccepted && isCounted) continue;
          tally.disagreements.push({
            file: path,
            peer: peering.name,
            isAccepted,
            isCounted,
            ...witnessOf(route),
          });
        }
      }
    }
  } finally {
    await clone.close();
  }
  return tally;
}
