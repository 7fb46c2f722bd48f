/** A list of communities as what was received, less what was deleted, plus what was added. */
import { FALSE, TRUE, type Bdd } from '../../symbolic/bdd.ts';
import { allOfKind, AT_LEAST_ONE, COMMUNITIES } from '../../symbolic/attributes/communities.ts';
import type { CommunityKind } from '../../symbolic/attributes/communities.ts';
import { Ranges } from '../../symbolic/ranges.ts';
import type { RouteSpace } from '../../symbolic/space.ts';

/** Each change holds for the routes `when`, so that branches which change a list can rejoin without multiplying. */
type Changes = ReadonlyMap<string, { readonly among: Ranges; readonly when: Bdd }>;

/** Some of the received communities, and the routes that still have them. */
interface Part {
  readonly among: Ranges;
  readonly kept: Bdd;
}

export class CommunityList {
  private constructor(
    private readonly space: RouteSpace,
    readonly kind: CommunityKind,
    /** BIRD calls a list defined even once all its members have been deleted. */
    readonly isDefined: Bdd,
    private readonly deleted: Changes,
    private readonly added: Changes,
  ) {}

  static received(space: RouteSpace, kind: CommunityKind): CommunityList {
    return new CommunityList(space, kind, wasReceived(space, allOfKind(kind)), new Map(), new Map());
  }

  static empty(space: RouteSpace, kind: CommunityKind): CommunityList {
    return new CommunityList(space, kind, FALSE, withChange(new Map(), allOfKind(kind)), new Map());
  }

  /** The routes whose list has one of these. */
  hasAny(sought: Ranges): Bdd {
    const { space } = this;
    const added = [...this.added.values()].filter(({ among }) => !among.intersect(sought).isEmpty);
    return space.any([
      ...this.#parts(sought).map(({ among, kept }) => space.and(kept, wasReceived(space, among))),
      ...added.map(({ when }) => when),
    ]);
  }

  add(community: bigint): CommunityList {
    return this.#with(TRUE, this.deleted, withChange(this.added, Ranges.only(community)));
  }

  delete(unwanted: Ranges): CommunityList {
    const added = new Map([...this.added].filter(([, { among }]) => among.intersect(unwanted).isEmpty));
    return this.#with(this.isDefined, withChange(this.deleted, unwanted), added);
  }

  /** This list for the routes of `condition`, and `other` for the rest. */
  orElse(condition: Bdd, other: CommunityList): CommunityList {
    const { space } = this;
    const merge = (ours: Changes, theirs: Changes): Changes => {
      if (ours === theirs) return ours;
      const merged = new Map([...theirs, ...ours]);
      for (const [key, { among }] of merged) {
        const when = space.choose(condition, ours.get(key)?.when ?? FALSE, theirs.get(key)?.when ?? FALSE);
        merged.set(key, { among, when });
      }
      return merged;
    };
    const isDefined = space.choose(condition, this.isDefined, other.isDefined);
    return this.#with(isDefined, merge(this.deleted, other.deleted), merge(this.added, other.added));
  }

  /** The terms of the list's length: each received part that is kept, and one for each addition that it lacked. */
  lengthTerms(): { parts: Part[]; additions: Bdd[] } {
    const { space } = this;
    const unchanged = this.#with(this.isDefined, this.deleted, new Map());
    return {
      parts: this.#parts(allOfKind(this.kind)),
      additions: [...this.added.values()].map(({ among, when }) =>
        space.minus(when, unchanged.hasAny(among)),
      ),
    };
  }

  #with(isDefined: Bdd, deleted: Changes, added: Changes): CommunityList {
    return new CommunityList(this.space, this.kind, isDefined, deleted, added);
  }

  #parts(whole: Ranges): Part[] {
    let parts: Part[] = whole.isEmpty ? [] : [{ among: whole, kept: TRUE }];
    for (const deletion of this.deleted.values()) {
      parts = parts.flatMap((part) => {
        const inside = part.among.intersect(deletion.among);
        if (inside.isEmpty) return [part];
        return [
          { among: inside, kept: this.space.minus(part.kept, deletion.when) },
          { among: part.among.minus(inside), kept: part.kept },
        ].filter(({ among, kept }) => !among.isEmpty && kept !== FALSE);
      });
    }
    return parts;
  }
}

function wasReceived(space: RouteSpace, among: Ranges): Bdd {
  return space.ask(COMMUNITIES, { among, counts: AT_LEAST_ONE });
}

function withChange(changes: Changes, among: Ranges): Changes {
  return new Map(changes).set(among.key, { among, when: TRUE });
}
