import { getOrInsert } from '../model/maps.ts';
import type { NodeStatus } from '../model/records/observations.ts';
import type { MemberStatus } from '../model/records/status.ts';
import type { StateChange } from '../model/records/trace.ts';
import { asClientPoint } from '../model/settings/points.ts';

type Role = NonNullable<MemberStatus['role']>;

const ROLES_BY_NAME: Readonly<Record<string, Role>> = {
  leader: 'leader',
  'step-down': 'follower',
  'became-leader': 'leader',
  'became-candidate': 'candidate',
  'became-follower': 'follower',
};

/** The role that a member has after reaching a point, in its output or through a client library. */
export const ROLE_POINTS: ReadonlyMap<string, Role> = new Map(
  Object.entries(ROLES_BY_NAME).flatMap(([point, role]) => [
    [point, role],
    [asClientPoint(point), role],
  ]),
);

interface Member {
  role?: Role;
  term?: bigint;
  /** Whether its last status said that it leads. A leader that is cut off may go on saying so. */
  claims?: boolean;
}

/**
 * Roles as the members themselves tell them. At most one leads: the latest to say so takes over, since the one before
 * may be in no state to say that it has lost.
 */
export class ReportedRoles {
  readonly #members = new Map<string, Member>();
  /** The member that last took over. It may have lost since. */
  leader: string | undefined;
  /** The point by which it did. */
  #winningPoint: string | undefined;
  #lastTermWon = -1n;
  /** Points have no term and are not ordered against a status, so they count only until a status names a leader. */
  #followsStatus = false;

  constructor(private readonly report: (change: StateChange) => void) {}

  leads(node: string): boolean {
    return this.#members.get(node)?.role === 'leader';
  }

  statusOf(node: string): Pick<MemberStatus, 'role' | 'term'> {
    if (this.leader === undefined) return {};
    // Often only the leader says what it is.
    const { role = 'follower', term } = this.#members.get(node) ?? {};
    return { role, term: term?.toString() };
  }

  restarted(node: string): void {
    Object.assign(this.#memberOf(node), { role: 'follower', claims: false });
  }

  notePoint({ node, point, source }: StateChange): void {
    const role = ROLE_POINTS.get(point);
    if (!role || this.#followsStatus) return;
    if (role !== 'leader') return this.#demote(node, role, source);
    // Two points may tell of one election. The same point again tells of another.
    if (this.leads(node) && point !== this.#winningPoint) return;
    this.#winningPoint = point;
    this.#promote(node, source);
  }

  noteStatus(node: string, status: NodeStatus): void {
    const member = this.#memberOf(node);
    const hadClaimed = member.claims;
    // A plug-in's client may give a number, or a term that is none.
    const term = /^\d+$/.test(String(status.term)) ? BigInt(String(status.term)) : undefined;
    Object.assign(member, { claims: status.leads, term });
    if (!status.leads) {
      if (this.#followsStatus) this.#demote(node, 'follower', 'status');
      return;
    }
    const isVacant = this.leader === undefined || !this.leads(this.leader);
    const isNewer = term === undefined ? !hadClaimed || isVacant : term > this.#lastTermWon;
    // A new claim counts in the last winner's term too, since a reported term may be late to change, or never do so.
    const isFresh = !hadClaimed && term === this.#lastTermWon;
    if (!isNewer && !isFresh) return;
    this.#followsStatus = true;
    this.#lastTermWon = term ?? this.#lastTermWon;
    // A term can trail the role, as etcd's does, so a leader whose term rises has won nothing new.
    if (!this.leads(node)) this.#promote(node, 'status');
  }

  #promote(node: string, source: StateChange['source']): void {
    const deposed =
      this.leader !== node && this.leader !== undefined && this.leads(this.leader) && this.leader;
    // Both roles change before either is reported, because a report can fire a step.
    if (deposed) this.#memberOf(deposed).role = 'follower';
    this.#memberOf(node).role = 'leader';
    this.leader = node;
    this.#tell(node, 'leader', source);
    if (deposed) this.#tell(deposed, 'step-down', source);
  }

  #demote(node: string, role: Role, source: StateChange['source']): void {
    const hasLed = this.leads(node);
    this.#memberOf(node).role = role;
    if (hasLed) this.#tell(node, 'step-down', source);
  }

  #tell(node: string, point: string, source: StateChange['source']): void {
    this.report({ node, point, source, term: this.#memberOf(node).term?.toString() });
  }

  #memberOf(node: string): Member {
    return getOrInsert(this.#members, node, () => ({}));
  }
}
