import { pino, type Logger } from 'pino';
import type { RuntimeName } from '../model/cluster.ts';
import type { NemesisChoice } from '../model/records/fault-record.ts';
import type { Event } from '../report/events.ts';
import type { SavedCluster } from '../compose/carried/source.ts';

export interface CommonOptions {
  /** Told of the start, of progress and of the result. */
  readonly onEvent?: (event: Event) => void;
  /** Silent unless given. */
  readonly logger?: Logger;
  /** Ends the command as Ctrl-C does: the results are kept, and all that was started is removed. */
  readonly signal?: AbortSignal;
}

export function withDefaults({
  logger = pino({ enabled: false }),
  signal = new AbortController().signal,
}: CommonOptions): Required<Pick<CommonOptions, 'logger' | 'signal'>> {
  return { logger, signal };
}

export interface ClusterOptions extends CommonOptions {
  /** Later files override earlier ones. Compose's usual names in the working folder unless given. */
  readonly compose?: readonly string[];
  /** Docker unless given. With no engine at all, local stands in if it has the version that the file names. */
  readonly runtime?: RuntimeName;
  /** Shortens the members' timeouts and logs. Unless this is false, a campaign does where it can, and so does a replay of what it found. */
  readonly fast?: boolean;
  /** Starts from a copy of the data of a running `up`: the one with this run folder, or the only one. */
  readonly fromLive?: string | boolean;
  /** Starts from such a copy that an earlier run has kept. A finding names its own. */
  readonly data?: string;
  /** Keeps data that starts empty on a tmpfs, for a machine whose disk is slow to sync. */
  readonly inMemory?: boolean;
  /** Who makes loads, network delay and network loss. Unless given, `auto`: ChaosBlade where it can. */
  readonly systemFaults?: NemesisChoice;
  /** A new folder under `conan-runs` unless given. */
  readonly out?: string;
  /** Sends the members' client ports through the proxy too. A sequence that names a request does that by itself. */
  readonly proxyClients?: boolean;
  /** Puts the data of log entries into the trace. */
  readonly payloads?: boolean;
}

export interface PrepareOptions extends ClusterOptions {
  /** The cluster of the finding or the campaign that is run again. */
  readonly saved?: SavedCluster;
  /** Makes `fast` the default, for a cluster that allows it. */
  readonly prefersFast?: boolean;
}
