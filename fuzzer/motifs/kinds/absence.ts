import type { Fault } from '../../../model/sequence/sequence.ts';
import type { Chooser } from '../choices.ts';

/** How a node leaves its cluster, and comes back. If `begin` starts a hold, `end` does not release it. */
export interface Absence {
  readonly begin: Fault[];
  readonly end: Fault;
}

/** Kills, cuts off or pauses a node: to its peers these all look like silence. Later steps can name it by `as`. */
export function absenceOf(chooser: Chooser, node: string, as: string): Absence {
  const input = (): Fault => chooser.hold('input', { to: as });
  const resume = { kind: 'resume', node: as } as const;
  const reconnect = { kind: 'reconnect', node: as } as const;
  switch (chooser.pick('how', ['killed', 'cut', 'held', 'paused', 'paused and held'])) {
    case 'killed':
      return { begin: [{ kind: 'kill', node, as }], end: { kind: 'start', node: as } };
    case 'cut':
      return { begin: [{ kind: 'partition', node, as }], end: reconnect };
    case 'held':
      return { begin: [{ kind: 'partition', node, as, direction: 'out' }, input()], end: reconnect };
    case 'paused':
      return { begin: [{ kind: 'pause', node, as }], end: resume };
    case 'paused and held':
      return { begin: [{ kind: 'pause', node, as }, input()], end: resume };
  }
}
