/** The library entry: each command as a function. Bad input throws `InputError`, a broken machine `EnvironmentError`. */
export { check } from './check.ts';
export { decode } from './decode.ts';
export { doctor } from './doctor.ts';
export { down } from './down.ts';
export { explore } from './explore.ts';
export { fuzz } from './fuzz.ts';
export { heal, inject, status } from './live.ts';
export { points, pointsPlan } from './points.ts';
export { replay, replayAll } from './replay.ts';
export { report } from './report.ts';
export { run } from './run.ts';
export { shrink } from './shrink.ts';
export { startCluster } from './test-cluster.ts';
export { trace } from './trace.ts';
export { up } from './up.ts';
export { worker } from './worker.ts';
export { EnvironmentError, InputError } from '../model/errors.ts';

export type { CheckOptions } from './check.ts';
export type { DecodeOptions } from './decode.ts';
export type { DoctorOptions } from './doctor.ts';
export type { DownOptions } from './down.ts';
export type { ExploreOptions } from './explore.ts';
export type { FuzzOptions } from './fuzz.ts';
export type * from './library-types.ts';
export type { ClusterOptions } from './options.ts';
export type { PointsOptions, PointsPlan, PointsResult } from './points.ts';
export type { ReplayOptions, SuiteOptions } from './replay.ts';
export type { ReportOptions, ReportResult } from './report.ts';
export type { RunOptions } from './run.ts';
export type { ShrinkOptions } from './shrink.ts';
export type { TraceOptions } from './trace.ts';
export type { UpOptions } from './up.ts';
export type { WorkerOptions } from './worker.ts';
export type { CheckResult } from '../campaign/checking.ts';
export type { ExplorationResult, RouteFinding } from '../explore/result.ts';
export type { Finding, Verdict } from '../model/finding.ts';
export type { HistoryEvent } from '../model/history.ts';
export type { TraceRecord } from '../model/trace.ts';
export type {
  DownResult,
  Event,
  FuzzResult,
  ReplayResult,
  RunResult,
  ShrinkResult,
} from '../report/events.ts';
export type { DoctorResult } from '../report/doctor.ts';
export type { SuiteResult } from '../report/suite.ts';
export type { Codec, Decoder, Frame, Passage } from '../codecs/codec.ts';
export type { Client } from '../targets/client.ts';
export type { Plugin, Toolkit } from '../targets/plugin.ts';
export type { Target } from '../targets/target.ts';
