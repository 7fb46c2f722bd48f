import { isKind } from '../../faults/descriptor.ts';
import { addMember, promoteMember } from '../../faults/kinds/operator.ts';
import { getOrInsert } from '../../model/maps.ts';
import { byName } from '../../model/parsing/names.ts';
import { ALL_NODES, isRole, mapReferences, referencesOf } from '../../model/sequence/node-reference.ts';
import { SERVICE_PREFIX, splitOffGroup, type NodeReference } from '../../model/sequence/node-reference.ts';
import type { Fault } from '../../model/sequence/sequence.ts';
import type { Roles } from '../../protocols/roles.ts';

/** Turns the names in a sequence into members and keys. */
export class Bindings {
  readonly #bound = new Map<string, string>();
  /** By group. Any but the main one is followed from when it is first named. */
  readonly #successions = new Map<string | undefined, Succession>();
  /** Counts each pass. */
  #episode = 1;

  constructor(
    private readonly nodes: readonly string[],
    private readonly roles: Roles,
  ) {}

  noteLeader(): void {
    for (const group of new Set([undefined, ...this.#successions.keys()])) this.#successionOf(group);
  }

  beginEpisode(): void {
    this.#episode++;
    this.#successions.clear();
    this.noteLeader();
  }

  /** Each episode has keys of its own, or its writes would cover up one that an earlier episode lost. */
  keyOf(name: string): string {
    return this.#episode === 1 ? name : `${name}-${this.#episode}`;
  }

  bind(name: string, node: string): void {
    this.#bound.set(name, node);
  }

  /**
   * The fault with members in place of its references: once, not at all if one names nobody, or once for each member.
   * It also binds the name given with `as`.
   */
  resolveIn(fault: Fault): Fault[] {
    // These two may be asked for while their member is still out, under the name that it had.
    const isReturn = isKind(fault, addMember) || isKind(fault, promoteMember);
    const resolve = (reference: NodeReference): string | undefined =>
      isReturn ? this.#lookUp(reference) : this.resolve(reference);
    if (referencesOf(fault).some((reference) => resolve(reference) === undefined)) return [];
    const resolved = mapReferences(fault, (reference) => resolve(reference) ?? reference);
    if (resolved.as !== undefined && resolved.node !== undefined) this.bind(resolved.as, resolved.node);
    const isOnAll = resolved.node === ALL_NODES && !this.nodes.includes(ALL_NODES);
    const members = this.nodes.filter((node) => !this.roles.roster.isRemoved(node));
    return isOnAll ? members.map((node) => ({ ...resolved, node })) : [resolved];
  }

  /** A role names nobody until the cluster has had a leader. */
  isPending(reference: NodeReference): boolean {
    return isRole(reference) && !this.#successionOf(splitOffGroup(reference)[1]).hasLeader;
  }

  /** An absent reference stands for any node. */
  names(reference: NodeReference | undefined, node: string): boolean {
    return reference === undefined || this.resolve(reference) === node;
  }

  /** A removed member has no role. The others keep theirs. */
  resolve(reference: NodeReference): string | undefined {
    const node = this.#lookUp(reference);
    return node !== undefined && this.roles.roster.isRemoved(node) && isRole(reference) ? undefined : node;
  }

  #lookUp(reference: NodeReference): string | undefined {
    if (isRole(reference)) {
      const [role, group] = splitOffGroup(reference);
      return this.#successionOf(group).holderOf(role);
    }
    if (reference.startsWith(SERVICE_PREFIX)) return reference.slice(SERVICE_PREFIX.length);
    // A name is nobody's if the step that gives it was skipped.
    const isLiteral = reference === ALL_NODES || this.nodes.includes(reference);
    return this.#bound.get(reference) ?? (isLiteral ? reference : undefined);
  }

  #successionOf(group: string | undefined): Succession {
    const { roster } = this.roles;
    const succession = getOrInsert(this.#successions, group, () => new Succession());
    succession.follow(this.roles.leaderOf(group), () => this.nodes.filter((node) => !roster.isRemoved(node)));
    return succession;
  }
}

/** Who has which role in one group. */
class Succession {
  /** The leader, and then the others by how lately they led. */
  #order: readonly string[] = [];
  /** Those that did not lead when there first was a leader to tell them from. */
  #followers: readonly string[] = [];
  #leader: string | undefined;

  get hasLeader(): boolean {
    return this.#order.length > 0;
  }

  follow(leader: string | undefined, members: () => string[]): void {
    this.#leader = leader;
    if (leader === undefined || leader === this.#order[0]) return;
    const others = (this.hasLeader ? this.#order : members().sort(byName)).filter((node) => node !== leader);
    if (!this.hasLeader) this.#followers = others;
    this.#order = [leader, ...others];
  }

  holderOf(role: string): string | undefined {
    if (role === 'leader') return this.#leader;
    const number = Number(role.slice(role.lastIndexOf('-') + 1));
    return role.startsWith('follower') ? this.#followers[number - 1] : this.#order[number];
  }
}
