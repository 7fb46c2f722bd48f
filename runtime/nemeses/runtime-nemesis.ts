/** What the nemeses that act through a runtime share. */
import type { LastingFault, Nemesis } from '../../faults/nemesis.ts';
import type { RuntimeName } from '../../model/cluster.ts';
import { InputError } from '../../model/errors.ts';
import { unknownName } from '../../model/parsing/names.ts';
import { NEMESIS_CHOICES, type FaultEffect, type NemesisChoice } from '../../model/records/fault-record.ts';

/** A fault that is never stopped, because we were killed, ends by itself this long after its time. */
export const OVERTIME_MS = 15_000;

export interface RuntimeNemesis extends Nemesis {
  /** Set if a built-in nemesis makes the faults that this one cannot. */
  readonly hasFallback?: boolean;
}

/** Why one nemesis could not make one fault, of which nothing is left. The user is warned, and the run goes on. */
export class NotMade extends Error {
  override readonly name = 'NotMade';
}

/** Stops a fault, and gives what it consumed or how many packets it touched. */
export type StopAndCount = () => Promise<number>;

/** A fault whose effect is the number that `stop` gives. */
export function counted(stop: StopAndCount, effect: Pick<FaultEffect, 'unit' | 'by'>): LastingFault {
  return { stop: async () => ({ touched: await stop(), ...effect }), dropsPackets: effect.unit === 'packet' };
}

export function checkNemesisChoice(choice: NemesisChoice, runtime: RuntimeName): void {
  if (!NEMESIS_CHOICES.includes(choice)) {
    throw new InputError(unknownName('nemesis', choice, NEMESIS_CHOICES));
  }
  if (choice === 'chaosblade' && runtime === 'local') {
    throw new InputError(
      'ChaosBlade acts on containers, and the local runtime has none; use --runtime docker, or --system-faults builtin',
    );
  }
}
