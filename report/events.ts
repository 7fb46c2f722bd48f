import type { CheckResult } from '../campaign/store/checking.ts';
import type { Result } from '../campaign/round/conclusion.ts';
import type { CampaignResult } from '../campaign/fuzz/fuzzing.ts';
import type { TrialLine } from '../campaign/findings/refining.ts';
import type { ReplaySummary } from '../campaign/findings/replaying.ts';
import type { ShrinkSummary } from '../campaign/findings/shrinking.ts';
import type { CheckpointEvent } from '../explore/live/messages.ts';
import type { ExplorationResult } from '../explore/result.ts';
import type { RuntimeName } from '../model/cluster.ts';
import type { RoundLine } from '../model/records/campaign.ts';
import type { Finding, Verdict } from '../model/records/finding.ts';
import type { TraceRecord } from '../model/records/trace.ts';
import type { DoctorResult } from './text/doctor.ts';
import type { LiveEvent } from './text/live.ts';

export interface Start {
  readonly kind: 'start';
  readonly runtime: RuntimeName;
  readonly system: string;
  readonly members: readonly string[];
  readonly out: string;
  readonly seed?: number;
}

export interface RunResult extends Result {
  readonly out: string;
  /** The finding file. */
  readonly file?: string;
}

export interface FuzzResult extends CampaignResult {
  readonly out: string;
}

export interface ReplayResult extends ReplaySummary {
  /** The file that was replayed. */
  readonly file: string;
  readonly out: string;
}

export interface SuiteResult {
  /** `fail` if any replay failed, and otherwise `unknown` if any could not be judged. */
  readonly verdict: Verdict;
  readonly replays: readonly ReplayResult[];
  readonly out: string;
}

export interface ShrinkResult extends ShrinkSummary {
  readonly out: string;
}

export interface DownResult {
  /** The `--out` folders of the runs that were removed, and of the live ones that were left alone. */
  readonly removed: readonly string[];
  readonly live: readonly string[];
}

/** What a command tells as it goes. `--json` prints one a line. */
export type Event =
  | Start
  | LiveEvent
  | TraceRecord
  | ({ readonly kind: 'finding' } & Finding)
  | ({ readonly kind: 'round' } & RoundLine)
  | ({ readonly kind: 'result' } & RunResult)
  | ({ readonly kind: 'campaign' } & FuzzResult)
  | ({ readonly kind: 'replay' } & ReplayResult)
  | ({ readonly kind: 'suite' } & SuiteResult)
  | ({ readonly kind: 'trial' } & TrialLine)
  | ({ readonly kind: 'shrink' } & ShrinkResult)
  | CheckpointEvent
  | ({ readonly kind: 'exploration' } & ExplorationResult)
  | ({ readonly kind: 'check' } & CheckResult)
  | ({ readonly kind: 'doctor' } & DoctorResult)
  | ({ readonly kind: 'down' } & DownResult);
