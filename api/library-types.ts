/** The types of live control, for the library entry. */
export type { FaultInForce, InjectionStatus, StepHits } from '../model/injection.ts';
export type { MemberStatus } from '../model/status.ts';
export type { MessageRecord, StateRecord } from '../model/trace.ts';
export type { LiveStatus } from '../report/live.ts';
export type { EventMatch, MessageMatch, WrittenStep } from './control/control.ts';
export type { HealOptions, InjectOptions, LiveOptions } from './live.ts';
export type { Faults, RoundOptions, StartOptions, TestCluster } from './test-cluster.ts';
export type { UpResult } from './up.ts';
