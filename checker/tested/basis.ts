import type { Basis } from '../../model/records/basis.ts';
import { hasSucceeded } from '../../model/records/history.ts';
import type { Observations } from '../../model/records/observations.ts';

const UNCHECKED = { readOwnCopy: "each member's own copy", status: "the members' status" };

export function basisOf({ history, recovery, traffic, steps = [], faults = [] }: Observations): Basis {
  const endings = history.filter(({ type }) => type !== 'invoke');
  const { total = 0, succeeded = 0 } = recovery?.runs ?? {};
  const { messages = 0, unread = 0 } = traffic ?? {};
  const unchecked = recovery?.lacks?.map((method) => UNCHECKED[method]) ?? [];
  return {
    operations: endings.length + total,
    succeeded: endings.filter(hasSucceeded).length + succeeded,
    decoded: messages - unread,
    unread,
    steps: steps.length,
    fired: steps.filter(({ fired }) => fired > 0).length,
    faults: faults.filter(({ touchedMs }) => touchedMs !== undefined).length,
    ...(unchecked.length > 0 && { unchecked }),
  };
}
