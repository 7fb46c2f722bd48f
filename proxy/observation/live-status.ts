import { matchesContent } from '../../model/sequence/match.ts';
import type { MemberStatus, Sighted, Sought } from '../../model/records/status.ts';
import type { StateRecord } from '../../model/records/trace.ts';
import type { Flight } from '../delivery/flight.ts';
import type { Monitor } from './monitor.ts';
import { Roles } from '../injection/roles.ts';
import type { SystemFaults } from '../nemesis/system-faults.ts';

interface PendingWait {
  readonly sought: Sought;
  readonly roles: Roles;
  readonly end: (found?: Sighted) => void;
}

interface Member {
  lastMs?: number;
  commit?: bigint;
  hasExited?: boolean;
}

/** Tells how the members are at this moment. The trace cannot, since it trails behind any message that is held. */
export class StatusTracker {
  readonly #members: ReadonlyMap<string, Member>;
  readonly #searches = new Set<PendingWait>();

  constructor(
    private readonly nodes: readonly string[],
    private readonly monitor: Monitor,
    private readonly systemFaults: SystemFaults,
  ) {
    this.#members = new Map(nodes.map((node) => [node, {}]));
  }

  /** The last winner of a term, unless it has stepped down or died. */
  get leader(): string | undefined {
    const { leader } = this.monitor;
    return leader !== undefined && this.monitor.leads(leader) ? leader : undefined;
  }

  membersAt(nowMs: number): MemberStatus[] {
    return [...this.#members].map(([node, { lastMs, commit, hasExited }]) => ({
      node,
      ...this.monitor.standingOf(node),
      commit: commit?.toString(),
      silentMs: lastMs === undefined ? undefined : Math.round(nowMs - lastMs),
      process: this.systemFaults.holdOn(node) ?? (hasExited ? 'exited' : 'running'),
    }));
  }

  /** The next thing that matches, or nothing if none comes in time. */
  seek(sought: Sought, limitMs: number): Promise<Sighted | undefined> {
    return new Promise((resolve) => {
      const end = (found?: Sighted): void => {
        clearTimeout(timer);
        this.#searches.delete(search);
        resolve(found);
      };
      const timer = setTimeout(end, limitMs).unref();
      const search = { sought, roles: new Roles(this.nodes, this.monitor), end };
      search.roles.bindFollowers();
      this.#searches.add(search);
    });
  }

  sent(flight: Flight): void {
    const { from, to, message, record } = flight;
    const sender = this.#members.get(from);
    if (sender) {
      sender.lastMs = record.ms;
      sender.hasExited = false;
      this.#noteCommit(sender, flight);
    }
    for (const { sought, roles, end } of this.#searches) {
      if (sought.kind !== 'message' || !matchesContent(sought, message)) continue;
      if (roles.names(sought.from, from) && roles.names(sought.to, to)) end(record);
    }
  }

  delivered(flight: Flight): void {
    const receiver = this.#members.get(flight.to);
    if (receiver) this.#noteCommit(receiver, flight);
  }

  changed(record: StateRecord): void {
    const member = this.#members.get(record.node);
    if (member && record.source === 'process') member.hasExited = true;
    for (const { sought, roles, end } of this.#searches) {
      roles.bindFollowers();
      if (sought.kind !== 'event' || sought.event !== record.point) continue;
      if (roles.names(sought.node, record.node)) end(record);
    }
  }

  #noteCommit(member: Member, { message }: Flight): void {
    const commit = message.neutral?.commit;
    if (commit === undefined || commit <= (member.commit ?? -1n)) return;
    if (this.monitor.isMain(message.group)) member.commit = commit;
  }
}
