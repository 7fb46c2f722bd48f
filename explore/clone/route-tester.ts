/** Announces routes to a clone, and sees what it does with them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { formatPath, formatPrefix, parsePrefix, type Prefix, type Route } from '../../model/bgp.ts';
import { attempt } from '../../model/errors.ts';
import type { Clone } from '../checkpoint.ts';
import { quoteName } from './control.ts';
import { deliver, readCounters, speakerOf } from './counters.ts';

const ROUTES_AT_ONCE = 2000;
/** For more prefixes than this, one pass over the table is quicker than a look-up each. */
const MOST_LOOKUPS = 50;
const NETWORK_NOT_FOUND = 8001;
/** BIRD counts an export before it writes it, and the write may then fail. */
const EXPORT_TIMEOUT_MS = 2000;

export interface Export {
  readonly protocol: string;
  /** The AS path of the UPDATE that the clone sent there. */
  readonly path: string;
}

export interface RouteOutcome {
  readonly isAccepted: boolean;
  readonly isBest: boolean;
  readonly exportedTo: readonly Export[];
}

export class RouteTester {
  /** A route counts as accepted if it reaches one of `tables`. */
  constructor(
    private readonly clone: Clone,
    private readonly peer: string,
    private readonly tables: readonly string[],
  ) {}

  /** The UPDATE that announces the route, unless it is too long for one. */
  encode(route: Route): Buffer | undefined {
    const speaker = speakerOf(this.clone, this.peer);
    return attempt(() => speaker.encode(route));
  }

  /** Those of the routes that the clone accepts. */
  async accepted(routes: readonly Route[]): Promise<Set<Route>> {
    const accepted = new Set<Route>();
    for (const batch of batchesOf(routes, this.clone.routesAtOnce ?? ROUTES_AT_ONCE)) {
      await deliver(this.clone, this.peer, batch.length, (speaker) => speaker.announce(batch));
      const held = await this.#held(batch.map(({ prefix }) => prefix));
      for (const route of batch) if (held.has(formatPrefix(route.prefix))) accepted.add(route);
      await deliver(this.clone, this.peer, batch.length, (speaker) => speaker.withdraw(batch));
    }
    return accepted;
  }

  /** Tries one route against the checkpoint's table. */
  async outcomeOf(route: Route): Promise<RouteOutcome> {
    const { clone, peer } = this;
    const { prefix } = route;
    await this.#exportsDuring(prefix, async () => clone.restore?.(prefix));
    const exportedTo = await this.#exportsDuring(prefix, () =>
      deliver(clone, peer, 1, (speaker) => speaker.announce([route])),
    );
    const isBest = (await this.#held([prefix])).get(formatPrefix(prefix));
    await this.#exportsDuring(prefix, () => deliver(clone, peer, 1, (speaker) => speaker.withdraw([route])));
    return { isAccepted: isBest !== undefined, isBest: isBest ?? false, exportedTo };
  }

  /** The prefixes to which the clone has a route from the peer, and whether that is its best. */
  async #held(prefixes: readonly Prefix[]): Promise<Map<string, boolean>> {
    const held = new Map<string, boolean>();
    const subjects = prefixes.length > MOST_LOOKUPS ? [''] : prefixes.map(formatPrefix);
    for (const table of this.tables) {
      for (const subject of subjects) {
        const command = `show route ${subject} table ${quoteName(table)} protocol ${quoteName(this.peer)}`;
        for (const line of await this.clone.control.run(command, NETWORK_NOT_FOUND)) {
          const prefix = parsePrefix(/^\S+\/\d+/.exec(line)?.[0] ?? '');
          const key = prefix && formatPrefix(prefix);
          if (key) held.set(key, line.includes('] *') || held.get(key) === true);
        }
      }
    }
    return held;
  }

  /** Waits for all that the clone says about the prefix because of `act`, and returns its announcements. */
  async #exportsDuring(prefix: Prefix, act: () => Promise<void>): Promise<Export[]> {
    const { control, speakers } = this.clone;
    const isOurs = (other: { prefix: Prefix }): boolean =>
      formatPrefix(other.prefix) === formatPrefix(prefix);
    const listeners = [...speakers].map(([protocol, speaker]) => ({
      protocol,
      heard: new Promise<Route | undefined>((resolve) => {
        speaker.onUpdate = ({ announced, withdrawn }) => {
          if (announced.some(isOurs) || withdrawn.some(isOurs)) resolve(announced.find(isOurs));
        };
      }),
    }));
    const before = await readCounters(control);
    await act();
    const after = await readCounters(control);
    const givenUp = sleep(EXPORT_TIMEOUT_MS, undefined, { ref: false });
    const exports: Export[] = [];
    for (const { protocol, heard } of listeners) {
      if (before.get(protocol)?.exported === after.get(protocol)?.exported) continue;
      const route = await Promise.race([heard, givenUp]);
      if (route) exports.push({ protocol, path: formatPath(route.attributes.path) });
    }
    for (const speaker of speakers.values()) speaker.onUpdate = undefined;
    return exports;
  }
}

/** A second route to a prefix would replace the first, so the two go in different batches. */
function* batchesOf(routes: readonly Route[], size: number): Generator<Route[]> {
  const rounds: Route[][] = [];
  const timesSeen = new Map<string, number>();
  for (const route of routes) {
    const key = formatPrefix(route.prefix);
    const round = timesSeen.get(key) ?? 0;
    timesSeen.set(key, round + 1);
    (rounds[round] ??= []).push(route);
  }
  for (const round of rounds) {
    for (let start = 0; start < round.length; start += size) yield round.slice(start, start + size);
  }
}
