/** The routes that a router has, in the order of their prefixes: each comes before those inside it. */
import { bisector } from 'd3-array';
import { covers, FAMILIES, prefixOf, type Family, type Prefix, type Route } from '../model/bgp.ts';

export interface TableRoute extends Route {
  /** The protocol that announced it, if its attributes are still as they were before that protocol's filter. */
  readonly from?: string;
}

export interface TableEntry {
  readonly prefix: Prefix;
  readonly routes: readonly TableRoute[];
}

function order(one: Prefix, other: Prefix): number {
  return one.address === other.address ? one.length - other.length : one.address < other.address ? -1 : 1;
}

const byPrefix = bisector((entry: TableEntry, prefix: Prefix) => order(entry.prefix, prefix));

export class RoutingTable {
  readonly #entries: Record<Family, { prefix: Prefix; routes: TableRoute[] }[]> = { ipv4: [], ipv6: [] };

  constructor(routes: Iterable<TableRoute> = []) {
    for (const route of [...routes].sort((one, other) => order(one.prefix, other.prefix))) {
      const { prefix } = route;
      const entries = this.#entries[prefix.family];
      const last = entries.at(-1);
      if (last && order(last.prefix, prefix) === 0) last.routes.push(route);
      else entries.push({ prefix, routes: [route] });
    }
  }

  /** The number of prefixes. */
  get size(): number {
    return FAMILIES.reduce((sum, family) => sum + this.#entries[family].length, 0);
  }

  entries(family: Family): readonly TableEntry[] {
    return this.#entries[family];
  }

  at(prefix: Prefix): TableEntry | undefined {
    const entries = this.#entries[prefix.family];
    const entry = entries[byPrefix.left(entries, prefix)];
    return entry && order(entry.prefix, prefix) === 0 ? entry : undefined;
  }

  /** The longest entry that is the prefix or holds it. A default route says nothing of who owns an address. */
  covering(prefix: Prefix): TableEntry | undefined {
    for (let length = prefix.length; length > 0; length--) {
      const entry = this.at(prefixOf(prefix, length));
      if (entry) return entry;
    }
    return undefined;
  }

  /** Each entry but the default route, with the prefixes of those directly inside it. */
  *nested(family: Family): Generator<TableEntry & { readonly inner: readonly Prefix[] }> {
    const open: (TableEntry & { inner: Prefix[] })[] = [];
    for (const { prefix, routes } of this.#entries[family]) {
      if (prefix.length === 0) continue;
      for (let outer = open.at(-1); outer && !covers(outer.prefix, prefix); outer = open.at(-1)) {
        open.pop();
        yield outer;
      }
      open.at(-1)?.inner.push(prefix);
      open.push({ prefix, routes, inner: [] });
    }
    yield* open;
  }
}
