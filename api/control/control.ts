/** What can be asked of a running `up`. The library calls it directly, and everything else over HTTP. */
import type { CarriedCluster } from '../../model/records/carried-cluster.ts';
import type { InjectionStatus } from '../../model/sequence/injection.ts';
import type { RequestPoint } from '../../model/sequence/request.ts';
import type { TriggerPoint } from '../../model/sequence/sequence.ts';
import type { WaitResult } from '../../model/records/status.ts';
import type { LiveStatus } from '../../report/text/live.ts';

type Tests = { readonly equal?: Scalar; readonly above?: Scalar; readonly below?: Scalar };
type Scalar = string | number | boolean;

/** As in a sequence file. `message` is a class or a native type, and the ends are members or roles. */
export interface MessageMatch {
  readonly message?: string;
  readonly from?: string;
  readonly to?: string;
  readonly where?: Readonly<Record<string, Scalar | Tests>>;
}

export interface EventMatch {
  readonly event: string;
  readonly node?: string;
}

/** A step as a sequence file spells it. */
export interface WrittenStep {
  readonly when:
    | (MessageMatch & { readonly at: TriggerPoint })
    | (EventMatch & { readonly as?: string })
    | { readonly after: string }
    | { readonly at: RequestPoint; readonly node?: string; readonly method?: string; readonly path?: string };
  readonly times?: number;
  /** Each is the name of a fault, alone or as the key of its settings. */
  readonly inject: readonly (string | Readonly<Record<string, unknown>>)[];
  readonly optional?: boolean;
  readonly linger?: string;
}

export type InjectionRequest = (
  | { readonly rule: string }
  | { readonly steps: readonly WrittenStep[] }
  /** The text of a sequence file. */
  | { readonly file: string }
) & {
  /** What to call it in the status and in errors. */
  readonly title?: string;
  /** Starts over after the last step, until it is healed. */
  readonly repeat?: boolean;
};

export interface WaitRequest {
  readonly for: MessageMatch | EventMatch;
  readonly timeout?: string;
}

export interface DataCopy {
  /** A folder that goes with the run, unless it is moved away. */
  readonly path: string;
  readonly pausedMs: number;
}

export interface Control {
  status(): Promise<LiveStatus>;
  inject(request: InjectionRequest): Promise<InjectionStatus>;
  /** Heals one injection, or all. Gives those that it ended. */
  heal(id?: number): Promise<InjectionStatus[]>;
  /** Gives the next record that matches, or nothing once the time is up. */
  wait(request: WaitRequest): Promise<WaitResult | undefined>;
  /** Copies every member's data as it is at one moment. */
  copy(): Promise<DataCopy>;
  /** The project as it runs, in the form in which a finding carries it. */
  project(): Promise<CarriedCluster>;
}
