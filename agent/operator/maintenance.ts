/** The actions that leave the membership alone. Each is asked for once, and nothing waits for the answer. */
import { compact, defragment, snapshot, transferLeadership } from '../../faults/kinds/operator.ts';
import type { Nemesis } from '../../faults/nemesis.ts';
import { messageOf, Refused } from '../../model/errors.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { Fault } from '../../model/sequence/sequence.ts';
import { nemesisFor, type ProxyContext } from '../../proxy/nemesis/context.ts';
import type { Operators } from './operators.ts';

const ASKED: FaultEffect = { touched: 1, unit: 'request' };

export function maintenanceNemeses(
  operators: Operators,
  leader: () => string | undefined,
  voters: () => readonly string[],
): Nemesis<Fault, ProxyContext>[] {
  const transfer = nemesisFor(transferLeadership, ({ node: named }, context) =>
    inBackground(context, async () => {
      const node = leader();
      if (node === undefined) throw new Refused('no member is known to lead');
      const heir = named ?? voters().find((voter) => voter !== node);
      if (heir === undefined) throw new Refused('there is no other voter');
      if (node === heir) throw new Refused(`${heir} leads already`);
      await (await operators.of(node)).transferLeadership?.(heir);
    }),
  );
  const onNode = [snapshot, compact, defragment].map((action) =>
    nemesisFor(action, ({ node }, context) =>
      inBackground(context, async () => (await operators.of(node))[action.kind]?.()),
    ),
  );
  return [transfer, ...onNode];
}

/** A request with no answer counts as made, since a later step may be meant to kill the member in the middle of it. */
function inBackground({ lifetime }: ProxyContext, ask: () => Promise<void>): Promise<FaultEffect> {
  lifetime.tookHold();
  const answered = ask().then(
    () => ASKED,
    (error: unknown) =>
      error instanceof Refused
        ? { touched: 0, detail: `refused: ${error.message}` }
        : { ...ASKED, detail: `outcome unknown: ${messageOf(error)}` },
  );
  const healed = lifetime.over.then(() => ({
    ...ASKED,
    detail: 'outcome unknown: no answer before healing',
  }));
  return Promise.race([answered, healed]);
}
