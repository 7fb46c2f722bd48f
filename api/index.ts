/** The library entry: each command as a function. Bad input throws `InputError`, a broken machine `EnvironmentError`. */
export { check, type CheckOptions } from './offline/check.ts';
export { decode, type DecodeOptions } from './offline/decode.ts';
export { doctor, type DoctorOptions } from './offline/doctor.ts';
export { down, type DownOptions } from './offline/down.ts';
export { explore, type ExploreOptions } from './offline/explore.ts';
export { fuzz } from './rounds/fuzz.ts';
export { heal, inject, status, type HealOptions, type InjectOptions, type LiveOptions } from './live/live.ts';
export {
  points,
  pointsPlan,
  type PointsOptions,
  type PointsPlan,
  type PointsResult,
} from './offline/points.ts';
export { replay, replayAll, type ReplayOptions, type SuiteOptions } from './rounds/replay.ts';
export { report, type ReportOptions, type ReportResult } from './offline/report.ts';
export { run, type RunOptions } from './rounds/run.ts';
export { shrink, type ShrinkOptions } from './rounds/shrink.ts';
export {
  startCluster,
  type Faults,
  type RoundOptions,
  type StartOptions,
  type TestCluster,
} from './live/test-cluster.ts';
export { trace, type TraceOptions } from './offline/trace.ts';
export { up, type UpResult, type UpOptions } from './live/up.ts';
export { worker, type WorkerOptions } from './rounds/worker.ts';
export { EnvironmentError, InputError } from '../model/errors.ts';

export type { CheckResult } from '../campaign/store/checking.ts';
export type { Codec, Decoder, Frame, Passage } from '../codecs/codec.ts';
export type { ExplorationResult, RouteFinding } from '../explore/result.ts';
export type { Finding, Verdict } from '../model/records/finding.ts';
export type { HistoryEvent } from '../model/records/history.ts';
export type { MemberStatus } from '../model/records/status.ts';
export type { MessageRecord, StateRecord, TraceRecord } from '../model/records/trace.ts';
export type { FaultInForce, InjectionStatus, StepHits } from '../model/sequence/injection.ts';
export type {
  DownResult,
  Event,
  FuzzResult,
  ReplayResult,
  RunResult,
  ShrinkResult,
  SuiteResult,
} from '../report/events.ts';
export type { DoctorResult } from '../report/text/doctor.ts';
export type { LiveStatus } from '../report/text/live.ts';
export type { Client } from '../targets/clients/client.ts';
export type { PluginFault } from '../targets/plugin-faults.ts';
export type { Plugin, Toolkit } from '../targets/plugin.ts';
export type { Target } from '../targets/target.ts';
export type { OperationKind, Workload } from '../workloads/workload.ts';
export type { EventMatch, MessageMatch, WrittenStep } from './control/control.ts';
export type { ClusterOptions } from './options.ts';
export type { FuzzOptions } from './rounds/fuzz-options.ts';
