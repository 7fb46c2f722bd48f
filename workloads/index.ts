import { bulk } from './bulk/index.ts';
import { leases } from './lease/index.ts';
import { inserts } from './list/index.ts';
import { registers } from './register/index.ts';
import { transactions } from './transaction/index.ts';
import { watches } from './watch/index.ts';
import type { Workload } from './workload.ts';

/** The built-in workloads, by their names in a plug-in's toolkit. One that has options is a function of them. */
export const WORKLOADS = { registers, inserts, leases, transactions, watches, bulk };

type KindsOf<Entry> = Entry extends Workload<infer Kinds> | (() => Workload<infer Kinds>)
  ? Kinds[keyof Kinds]
  : never;
type BuiltInKind = KindsOf<(typeof WORKLOADS)[keyof typeof WORKLOADS]>;

/** Every client method that one of them calls. Inferring one parameter from a union of functions intersects them. */
export type WorkloadMethods = BuiltInKind['perform'] extends (
  client: infer Client,
  operation: never,
) => unknown
  ? Client
  : never;
