/** The library entry: each command as a function. Bad input throws `InputError`, a broken machine `EnvironmentError`. */
export { check } from './offline/check.ts';
export { decode } from './offline/decode.ts';
export { doctor } from './offline/doctor.ts';
export { down } from './offline/down.ts';
export { explore } from './offline/explore.ts';
export { fuzz } from './rounds/fuzz.ts';
export { heal, inject, status } from './live/live.ts';
export { points, pointsPlan } from './offline/points.ts';
export { replay, replayAll } from './rounds/replay.ts';
export { report } from './offline/report.ts';
export { run } from './rounds/run.ts';
export { shrink } from './rounds/shrink.ts';
export { startCluster } from './live/test-cluster.ts';
export { trace } from './offline/trace.ts';
export { up } from './live/up.ts';
export { worker } from './rounds/worker.ts';
export { EnvironmentError, InputError } from '../model/errors.ts';

export type { CheckOptions } from './offline/check.ts';
export type { DecodeOptions } from './offline/decode.ts';
export type { DoctorOptions } from './offline/doctor.ts';
export type { DownOptions } from './offline/down.ts';
export type { ExploreOptions } from './offline/explore.ts';
export type { FuzzOptions } from './rounds/fuzz-options.ts';
export type { FaultInForce, InjectionStatus, StepHits } from '../model/sequence/injection.ts';
export type { MemberStatus } from '../model/records/status.ts';
export type { MessageRecord, StateRecord } from '../model/records/trace.ts';
export type { LiveStatus } from '../report/text/live.ts';
export type { EventMatch, MessageMatch, WrittenStep } from './control/control.ts';
export type { HealOptions, InjectOptions, LiveOptions } from './live/live.ts';
export type { Faults, RoundOptions, StartOptions, TestCluster } from './live/test-cluster.ts';
export type { UpResult } from './live/up.ts';
export type { ClusterOptions } from './options.ts';
export type { PointsOptions, PointsPlan, PointsResult } from './offline/points.ts';
export type { ReplayOptions, SuiteOptions } from './rounds/replay.ts';
export type { ReportOptions, ReportResult } from './offline/report.ts';
export type { RunOptions } from './rounds/run.ts';
export type { ShrinkOptions } from './rounds/shrink.ts';
export type { TraceOptions } from './offline/trace.ts';
export type { UpOptions } from './live/up.ts';
export type { WorkerOptions } from './rounds/worker.ts';
export type { CheckResult } from '../campaign/store/checking.ts';
export type { ExplorationResult, RouteFinding } from '../explore/result.ts';
export type { Finding, Verdict } from '../model/records/finding.ts';
export type { HistoryEvent } from '../model/records/history.ts';
export type { TraceRecord } from '../model/records/trace.ts';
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
export type { Codec, Decoder, Frame, Passage } from '../codecs/codec.ts';
export type { Client } from '../targets/clients/client.ts';
export type { PluginFault } from '../targets/plugin-faults.ts';
export type { Plugin, Toolkit } from '../targets/plugin.ts';
export type { OperationKind, Workload } from '../workloads/workload.ts';
export type { Target } from '../targets/target.ts';
