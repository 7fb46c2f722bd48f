/** What a system's own tools for administration would ask of a member. */
import type { Joining } from '../model/cluster.ts';

/** One entry of a cluster's member list. */
export interface Seat {
  /** The service that it stands for, if we know of one. */
  readonly node?: string;
  /** The system's own ID, name and peer address for it. */
  readonly id: string;
  readonly name: string;
  readonly address: string;
  readonly isVoter: boolean;
  /** False while the cluster still waits for a new member to take its place. */
  readonly hasJoined: boolean;
}

/**
 * Talks to one member. A request that was turned down rejects with `Refused`; after any other error nobody knows. A
 * change of membership is asked for again until the list shows it, so a second request must do no harm.
 */
export interface Operator {
  /** Whether a request could leave at once. If not, it starts connecting. */
  isConnected(): boolean;
  /** Asked of the leader. */
  transferLeadership?(heir: string): Promise<void>;
  snapshot?(): Promise<void>;
  compact?(): Promise<void>;
  defragment?(): Promise<void>;
  /** As the cluster has committed it. A member that cannot be sure of that rejects. */
  listMembers?(): Promise<Seat[]>;
  /** For a system that takes back a removed member which still runs: this member says goodbye, and is then stopped. */
  leave?(): Promise<void>;
  removeMember?(seat: Seat): Promise<void>;
  /** Makes room for a member with no data in place of one that was removed, and says how to start it. */
  addMember?(former: Seat, isLearner: boolean): Promise<Joining>;
  promoteMember?(seat: Seat): Promise<void>;
  /** Rejects the requests that are still open. */
  close(): void;
}
