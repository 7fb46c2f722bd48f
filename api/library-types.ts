/** The types of live control, for the library entry. */
export type { FaultInForce, InjectionStatus, StepHits } from '../model/sequence/injection.ts';
export type { MemberStatus } from '../model/records/status.ts';
export type { MessageRecord, StateRecord } from '../model/records/trace.ts';
export type { LiveStatus } from '../report/text/live.ts';
export type { EventMatch, MessageMatch, WrittenStep } from './control/control.ts';
export type { HealOptions, InjectOptions, LiveOptions } from './live/live.ts';
export type { Faults, RoundOptions, StartOptions, TestCluster } from './live/test-cluster.ts';
export type { UpResult } from './live/up.ts';
