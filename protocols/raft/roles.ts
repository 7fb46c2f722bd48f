import { getOrInsert } from '../../model/maps.ts';
import type { Message } from '../../model/message.ts';
import { byName } from '../../model/parsing/names.ts';
import type { MemberStatus } from '../../model/records/status.ts';
import type { StateChange } from '../../model/records/trace.ts';
import type { RoleTracker } from '../protocol.ts';

export const STATE_CHANGES = {
  term: 2,
  'pre-vote': 1,
  election: 3,
  leader: 5,
  'step-down': 4,
  rejection: 1,
  snapshot: 4,
};

type Change = keyof typeof STATE_CHANGES;

interface NodeState {
  term: bigint;
  /** Whether it last acted as leader. */
  leads: boolean;
  /** Whether it has asked for votes, and not followed or led since. */
  isCandidate: boolean;
  /** Whether it has started again since it last asked for votes. */
  hasRestarted: boolean;
  /** The last term in which each change was reported, so that a broadcast to several peers counts once. */
  readonly reported: Map<Change, bigint>;
  readonly termsLed: Set<bigint>;
}

/** Each consensus group has terms and a leader of its own. */
interface Group {
  readonly nodes: Map<string, NodeState>;
  leader?: string;
}

export class RaftRoles implements RoleTracker {
  readonly #groups = new Map<string, Group>();
  mainGroup: string | undefined;
  #firstByName: string | undefined;

  constructor(private readonly report: (change: StateChange) => void) {}

  leaderOf(group?: string): string | undefined {
    return (group === undefined ? this.#main : this.#groups.get(group))?.leader;
  }

  leads(node: string, group?: string): boolean {
    const named = group === undefined ? undefined : this.#groups.get(group);
    return (named ?? this.#main)?.nodes.get(node)?.leads ?? false;
  }

  isAside(group: string): boolean {
    return group !== (this.mainGroup ?? this.#firstByName) && this.#groups.has(group);
  }

  statusOf(node: string): Pick<MemberStatus, 'role' | 'term'> {
    const state = this.#main?.nodes.get(node);
    if (!state) return {};
    const role = state.leads ? 'leader' : state.isCandidate ? 'candidate' : 'follower';
    return { role, term: state.term === 0n ? undefined : String(state.term) };
  }

  /** A process that starts again starts as a follower. */
  restarted(node: string): void {
    for (const group of this.#groups.values()) {
      const state = getOrInsert(group.nodes, node, freshState);
      state.leads = false;
      state.hasRestarted = true;
    }
  }

  forget(node: string): void {
    for (const group of this.#groups.values()) group.nodes.delete(node);
  }

  observe(node: string, message: Message): void {
    const { term, isFromFollower = false } = message;
    // Term 0 marks a message that is forwarded for a client.
    if (term === undefined || term === 0n) return;
    const group = this.#groupNamed(message.group);
    // It may have lost its term with its data, and win one that it has had before.
    if (message.class === 'vote' && group.nodes.get(node)?.hasRestarted) group.nodes.delete(node);
    const state = getOrInsert(group.nodes, node, freshState);
    const report = (point: Change): void => {
      const change = { node, point, source: 'wire', term: String(term), group: message.group } as const;
      this.report(this.isAside(message.group) ? { ...change, isAside: true } : change);
    };
    const reportOnce = (point: Change): void => {
      if (state.reported.get(point) !== term) report(point);
      state.reported.set(point, term);
    };

    // A pre-vote, and a reply that grants it, carry a term that nobody holds yet, unless they say otherwise.
    const isProspective =
      !isFromFollower && (message.class === 'pre-vote' || message.class === 'pre-vote-reply');
    const hasMovedOn = term > state.term && message.class !== 'pre-vote-reply';
    // A leader can also resign and keep its term.
    if (state.leads && (hasMovedOn || (isFromFollower && term === state.term))) {
      state.leads = false;
      report('step-down');
    }
    if (term > state.term && !isProspective) {
      state.term = term;
      report('term');
    }

    if (message.class === 'pre-vote' || message.class === 'vote') state.isCandidate = true;
    else if (!message.class.endsWith('vote-reply')) state.isCandidate = false;
    if (message.class === 'pre-vote') reportOnce('pre-vote');
    if (message.class === 'vote') reportOnce('election');
    if (message.class.endsWith('append-reply') && message.rejected) report('rejection');
    if (message.class === 'snapshot') report('snapshot');
    if (isFromLeader(message) && !state.termsLed.has(term)) {
      state.termsLed.add(term);
      // Connections are not ordered against each other, so a claim may arrive after its term is over.
      if (term === state.term) {
        state.leads = true;
        group.leader = node;
      }
      report('leader');
    }
  }

  get #main(): Group | undefined {
    return this.#groups.get(this.mainGroup ?? this.#firstByName ?? '');
  }

  #groupNamed(name: string): Group {
    let group = this.#groups.get(name);
    if (group) return group;
    this.#groups.set(name, (group = { nodes: new Map() }));
    if (byName(name, this.#firstByName ?? name) <= 0) this.#firstByName = name;
    return group;
  }
}

function freshState(): NodeState {
  return {
    term: 0n,
    leads: false,
    isCandidate: false,
    hasRestarted: false,
    reported: new Map(),
    termsLed: new Set(),
  };
}

function isFromLeader(message: Message): boolean {
  return ['append', 'empty-append', 'heartbeat', 'snapshot'].includes(message.class);
}
