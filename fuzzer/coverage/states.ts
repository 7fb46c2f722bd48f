/** The abstract states of a cluster: in words that leave out names, terms and times, so that equal ones are spelled alike. Each begins with its topic and a colon. */
import { findBuiltin } from '../../faults/index.ts';
import { getOrInsert } from '../../model/maps.ts';
import type { RoleSource } from '../../model/records/campaign.ts';
import type { FaultRecord } from '../../model/records/fault-record.ts';
import type { MessageRecord, StateRecord } from '../../model/records/trace.ts';
import { activityAt } from '../../model/sequence/file.ts';
import { LEADER_EVENTS } from '../../model/sequence/leader.ts';
import { LogWatch } from './logs.ts';

type Role = 'leader' | 'candidate' | 'follower';

const ROLE_AFTER: Readonly<Record<string, Role>> = {
  term: 'follower',
  'step-down': 'follower',
  election: 'candidate',
  leader: 'leader',
};

/** A message that takes longer was kept back by a fault. */
const USUAL_TRANSIT_MS = 100;

interface NodeView {
  role: Role;
  term: bigint;
  lastSent?: string;
}

export function partsOf(state: string): { readonly topic: string; readonly detail: string } {
  const [topic = '', ...rest] = state.split(': ');
  return { topic, detail: rest.join(': ') };
}

/** Follows the cluster in the order in which things reached its nodes. */
export class StateWatch {
  /** When each was first reached. */
  readonly states = new Map<string, number>();
  roles: RoleSource = 'none';
  readonly #nodes = new Map<string, NodeView>();
  readonly #logs = new LogWatch();
  readonly #newestOnLink = new Map<string, number>();
  readonly #keptBack = new Set<MessageRecord>();

  leads(node: string): boolean {
    return this.#viewOf(node).role === 'leader';
  }

  changed({ node, point, term, source, ms }: StateRecord): void {
    // The record of a file trigger has a whole path, which differs from round to round.
    if (source === 'file') return activityAt(point) && this.#reach(`file: ${point}`, ms);
    const view = this.#viewOf(node);
    this.#reach(`point: ${point} at ${this.#standingOf(node)}`, ms);
    if (source === 'wire') this.roles = 'wire';
    else if (point === 'leader' && this.roles === 'none') this.roles = 'members';
    const role = source === 'wire' || LEADER_EVENTS.includes(point) ? ROLE_AFTER[point] : undefined;
    if (!role || BigInt(term ?? 0) < view.term) return;
    Object.assign(view, { role, term: BigInt(term ?? 0) });
    this.#reachCluster(ms);
    for (const { message, to } of role === 'leader' ? this.#keptBack : []) {
      this.#reach(`election: ${message} is on its way to ${this.#standingOf(to)}`, ms);
    }
  }

  faulted({ fault, node, phase, ms }: FaultRecord): void {
    this.#reachCluster(ms);
    const { takesNodeDown, needsFileLayer, family } = findBuiltin(fault) ?? {};
    if (phase !== 'start' || node === undefined) return;
    if (family === 'operator' || family === 'plug-in') {
      this.#reach(`action: ${fault} on ${this.#standingOf(node)}`, ms);
    }
    if (!takesNodeDown) return;
    const view = this.#viewOf(node);
    this.#reach(`crash: ${this.#standingOf(node)} ${needsFileLayer ? 'loses power' : 'dies'}`, ms);
    this.#reach(`crash: ${view.role} dies after it sent ${view.lastSent ?? 'nothing'}`, ms);
    view.role = 'follower';
  }

  sent(record: MessageRecord): void {
    const { from, message, ms, faults = [] } = record;
    this.#logs.sent(record);
    this.#viewOf(from).lastSent = message;
    if ([record, ...faults].some(({ deliveredMs = ms }) => deliveredMs - ms > USUAL_TRANSIT_MS)) {
      this.#keptBack.add(record);
    }
  }

  delivered(record: MessageRecord, ms: number): void {
    const { from, to, message, id } = record;
    const receiver = this.#viewOf(to);
    const wasOvertaken = id <= (this.#newestOnLink.get(`${from} ${to}`) ?? -1);
    if (!wasOvertaken) this.#newestOnLink.set(`${from} ${to}`, id);
    const isLate = (ms - record.ms > USUAL_TRANSIT_MS && this.#keptBack.delete(record)) || wasOvertaken;

    const term = BigInt(record.faults?.findLast((fault) => fault.term)?.term ?? record.term ?? 0);
    // Term 0 marks a message that is forwarded for a client.
    const age = term === 0n || term === receiver.term ? '' : term < receiver.term ? ', older' : ', newer';
    const sender = message.endsWith('vote') ? `from ${this.#standingOf(from)} ` : '';
    this.#reach(`${message}: ${sender}to ${this.#standingOf(to)}${age}${isLate ? ', late' : ''}`, ms);
    this.#logs.delivered(record);
  }

  #reach(state: string, ms: number): void {
    if (!this.states.has(state)) this.states.set(state, ms);
  }

  #reachCluster(ms: number): void {
    const standings = [...this.#nodes.keys()].map((node) => this.#standingOf(node));
    this.#reach(`cluster: ${[...new Set(standings)].sort().join(', ')}`, ms);
  }

  #standingOf(node: string): string {
    const { role, term } = this.#viewOf(node);
    const log = this.#logs.standingOf(node);
    const standing = log === '' ? role : `${role} (${log})`;
    for (const other of this.#nodes.values()) if (other.term > term) return `outdated ${standing}`;
    return standing;
  }

  #viewOf(node: string): NodeView {
    return getOrInsert(this.#nodes, node, () => ({ role: 'follower', term: 0n }));
  }
}
