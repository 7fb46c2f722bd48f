/** Loads, network delay and network loss can be made in two ways. */
import type { RuntimeName } from '../model/cluster.ts';
import { InputError } from '../model/errors.ts';
import type { DiskStall, Load } from './loads.ts';
import { unknownName } from '../model/parsing/names.ts';
import type { SystemFault } from './system.ts';

export const MAKER_CHOICES = ['auto', 'chaosblade', 'builtin'] as const;

export type MakerChoice = (typeof MAKER_CHOICES)[number];

export type MakerName = Exclude<MakerChoice, 'auto'>;

export type NetworkFault = Extract<SystemFault, { kind: 'network-delay' | 'network-loss' }>;

/** The faults that may be made from outside the cluster's network. Their node is a member by then, not a role. */
export type OutsideFault = Load | DiskStall | NetworkFault;

export function checkMakerChoice(choice: MakerChoice, runtime: RuntimeName): void {
  if (!MAKER_CHOICES.includes(choice)) throw new InputError(unknownName('maker', choice, MAKER_CHOICES));
  if (choice === 'chaosblade' && runtime === 'local') {
    throw new InputError(
      'ChaosBlade acts on containers, and the local runtime has none; use --runtime docker, or --system-faults builtin',
    );
  }
}
