/** Loads, network delay and network loss can be made in two ways. */
import type { SystemFault } from './system-faults.ts';

export const MAKER_CHOICES = ['auto', 'chaosblade', 'builtin'] as const;

export type MakerChoice = (typeof MAKER_CHOICES)[number];

export type MakerName = Exclude<MakerChoice, 'auto'>;

/** The faults that may be made from outside the cluster's network. Their node is a member by then, not a role. */
export type OutsideFault = Extract<SystemFault, { kind: `${string}-load` | `network-${'delay' | 'loss'}` }>;
