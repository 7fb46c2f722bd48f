/** What a round's trace teaches a search: which states the cluster reached, and which messages flow in it. */
import type { z } from 'zod';
import { getOrInsert } from '../model/maps.ts';
import { byName } from '../model/parsing/names.ts';
import type { RoleSource, trafficSchema } from '../model/records/campaign.ts';
import { activityAt } from '../model/sequence/file.ts';
import { LEADER_EVENTS } from '../model/sequence/leader.ts';
import type { MessageRecord, StateRecord, TraceRecord } from '../model/records/trace.ts';
import { UnderWay } from '../model/under-way.ts';

/** One class of message on its way from the leader to followers, or back. */
export type Flow = z.infer<typeof trafficSchema>[number];

export interface Coverage {
  /** In words that leave out names, terms and times, so that equal states of two rounds are spelled alike. */
  readonly states: readonly string[];
  readonly traffic: readonly Flow[];
  readonly roles: RoleSource;
}

type Role = 'leader' | 'candidate' | 'follower';

const ROLE_AFTER: Readonly<Record<string, Role>> = {
  term: 'follower',
  'step-down': 'follower',
  election: 'candidate',
  leader: 'leader',
};

/** These flow only after a fault, so a step that waits for one may never fire. */
const OCCASIONAL = /vote|snapshot|transfer|other/;

/** Fewer messages of a class than this may all belong to the cluster's start. */
const FEWEST_IN_A_FLOW = 8;

interface NodeView {
  role: Role;
  term: bigint;
  lastPoint?: string;
  lastDelivery?: string;
}

/** Reads a trace as it comes, and keeps only the messages that are still on their way. */
export class CoverageWatch {
  readonly #tracker = new Tracker();
  readonly #underWay = new UnderWay<MessageRecord>((record, ms) => this.#tracker.deliver(record, ms));

  add(record: TraceRecord): void {
    this.#underWay.deliverUntil(record.ms);
    if (record.kind === 'state') this.#tracker.change(record);
    if (record.kind !== 'message') return;
    for (const { deliveredMs: ms } of [record, ...(record.faults ?? [])]) {
      if (ms !== undefined) this.#underWay.add(record, ms);
    }
  }

  /** To be called after the last record. */
  finish(): Coverage {
    this.#underWay.deliverUntil(Infinity);
    const { states, traffic, roles } = this.#tracker;
    return { states: [...states], traffic, roles };
  }
}

/** Follows the cluster in the order in which things reached its nodes. */
class Tracker {
  readonly states = new Set<string>();
  roles: RoleSource = 'none';
  readonly #nodes = new Map<string, NodeView>();
  readonly #newestOnLink = new Map<string, number>();
  readonly #flows = new Map<string, Omit<Flow, 'perSecond'> & { count: number }>();
  #firstMs: number | undefined;
  #lastMs = 0;

  get traffic(): Flow[] {
    const seconds = Math.max(this.#lastMs - (this.#firstMs ?? 0), 1) / 1000;
    return [...this.#flows.values()]
      .sort((one, other) => byName(one.message, other.message))
      .filter(({ count, message }) => count >= FEWEST_IN_A_FLOW || message.startsWith('heartbeat'))
      .map(({ count, ...flow }) => ({ ...flow, perSecond: Math.ceil(count / seconds) }));
  }

  change({ node, point, term, source }: StateRecord): void {
    const view = this.#viewOf(node);
    // The record of a file trigger has a whole path, which differs from round to round.
    if (source === 'file' && !activityAt(point)) return;
    this.states.add(`${view.role}: ${view.lastPoint ?? 'start'}, then ${point}`);
    if (source === 'file') return;
    view.lastPoint = point;
    if (source === 'wire') this.roles = 'wire';
    else if (point === 'leader' && this.roles === 'none') this.roles = 'members';
    const role = source === 'wire' || LEADER_EVENTS.includes(point) ? ROLE_AFTER[point] : undefined;
    if (!role || BigInt(term ?? 0) < view.term) return;
    Object.assign(view, { role, term: BigInt(term ?? 0) });
    this.states.add(`cluster: ${this.#describeCluster()}`);
  }

  deliver(record: MessageRecord, ms: number): void {
    const { from, to, message, id } = record;
    const receiver = this.#viewOf(to);
    const isLate = id <= (this.#newestOnLink.get(`${from} ${to}`) ?? -1);
    if (!isLate) this.#newestOnLink.set(`${from} ${to}`, id);

    const term = BigInt(record.faults?.findLast((fault) => fault.term)?.term ?? record.term ?? 0);
    // Term 0 marks a message that is forwarded for a client.
    const age = term === 0n || term === receiver.term ? '' : term < receiver.term ? 'older ' : 'newer ';
    const delivery = `${isLate ? 'late ' : ''}${age}${message}`;
    const standing = this.#standingOf(receiver);
    this.states.add(`${standing} gets ${delivery}`);
    // Within one term every order turns up without faults, so only pairs across terms count.
    if (age !== '' && receiver.lastDelivery !== undefined) {
      this.states.add(`${receiver.role} gets ${age}${message} after ${receiver.lastDelivery}`);
    }
    receiver.lastDelivery = message;
    this.#count(record, ms);
  }

  #count({ from, to, message, inOrder }: MessageRecord, ms: number): void {
    const [isFromLeader, isToLeader] = [from, to].map((node) => this.#viewOf(node).role === 'leader');
    if (isFromLeader === isToLeader || OCCASIONAL.test(message)) return;
    const flow = { from: isFromLeader ? 'leader' : 'follower', message, count: 0, inOrder } as const;
    const counted = getOrInsert(this.#flows, `${flow.from} ${message}`, () => flow);
    counted.count++;
    counted.inOrder &&= inOrder;
    this.#firstMs ??= ms;
    this.#lastMs = ms;
  }

  #describeCluster(): string {
    const standings = [...this.#nodes.values()].map((view) => this.#standingOf(view));
    return [...new Set(standings)].sort().join(', ');
  }

  #standingOf({ role, term }: NodeView): string {
    for (const other of this.#nodes.values()) if (other.term > term) return `outdated ${role}`;
    return role;
  }

  #viewOf(node: string): NodeView {
    return getOrInsert(this.#nodes, node, () => ({ role: 'follower', term: 0n }));
  }
}
