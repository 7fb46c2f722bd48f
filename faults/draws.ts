import type { Timeouts } from '../model/cluster.ts';
import type { MessageClass } from '../model/message.ts';
import type { Random } from '../model/random.ts';
import type { NodeReference } from '../model/sequence/node-reference.ts';
import type { FaultModel, Transport } from '../model/sequence/sequence.ts';

/** The steady traffic of a working cluster. */
export const FROM_LEADER: readonly MessageClass[] = ['append', 'heartbeat'];
export const TO_LEADER: readonly MessageClass[] = ['append-reply', 'heartbeat-reply'];

/** What a fault's settings must suit. */
export interface DrawSpace {
  /** Set where messages cannot be read, so that their class is not known. */
  readonly isBlind: boolean;
  /** Set where nothing else tells who leads either. */
  readonly lacksRoles: boolean;
  readonly timeouts: Timeouts;
  readonly transport: Transport;
  readonly strongestModel: FaultModel;
}

/** The random choices that a fault's settings are made of, scaled to one cluster. */
export interface Draws {
  readonly space: DrawSpace;
  readonly random: Random;
  readonly node: () => NodeReference;
  /** One reference for each node. */
  readonly nodes: () => NodeReference[];
  /** From barely noticed to long enough for an election. */
  readonly delayMs: () => number;
  /** How long a fault lasts. */
  readonly durationMs: () => number;
  /** 1 at first, and one more at each call, for names that must differ. */
  readonly serial: () => number;
}
