import type { FaultDescriptor } from '../faults/descriptor.ts';
import type { Nemesis } from '../faults/nemesis.ts';
import type { Fault } from '../model/sequence/sequence.ts';

/** How a nemesis that runs inside the cluster's network reaches the members. */
export interface ClusterAccess {
  readonly members: readonly string[];
  /** `port` is the member's client port, if it has one. */
  readonly addressOf: (member: string) => { readonly host: string; readonly port?: number };
  /** Runs a command in a member, and gives its exit status. Gives nothing once the cluster is being removed. */
  readonly exec: (member: string, command: readonly string[]) => Promise<number | undefined>;
}

/** A fault that is not built in: its descriptor and its nemesis in one. */
export interface TargetFault extends FaultDescriptor, Pick<Nemesis<Fault, ClusterAccess>, 'start'> {}
