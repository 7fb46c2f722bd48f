import type { Invariants } from '../checker/invariants.ts';
import type { Codec } from '../codecs/codec.ts';
import { named } from '../model/parsing/names.ts';
import type { Protocol } from './protocol.ts';
import { raft } from './raft/index.ts';

export const PROTOCOLS: readonly Protocol[] = [raft];

/** The state changes that messages of any family can show. */
export const WIRE_STATE_CHANGES = PROTOCOLS.flatMap(({ stateChanges }) => Object.keys(stateChanges));

export function protocolOf({ family = raft.name }: Pick<Codec, 'family'>): Protocol {
  return named('protocol family', family, PROTOCOLS);
}

export function allInvariants(): Invariants[] {
  return PROTOCOLS.map((protocol) => protocol.invariants());
}
