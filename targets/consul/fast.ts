import { parseDuration } from '../../model/parsing/duration.ts';
import { atMost, FAST_LOG_ENTRIES, FAST_SNAPSHOT_CHECK_MS } from '../common/fast.ts';
import type { ShortenTimeouts } from '../target.ts';
import { raftTimeouts } from '../common/hashicorp-raft.ts';
import { addFlags, configurationOf } from './configuration.ts';
import { BASE_TIMEOUT_MS } from './recognise.ts';

/** Consul lets no setting take Raft's timers below the library's own. */
const COUNTS = {
  'performance.raft_multiplier': 1,
  raft_snapshot_threshold: FAST_LOG_ENTRIES,
  raft_trailing_logs: FAST_LOG_ENTRIES,
};

const DURATIONS_MS = {
  raft_snapshot_interval: FAST_SNAPSHOT_CHECK_MS,
  session_ttl_min: BASE_TIMEOUT_MS,
  retry_interval: 100,
  // How long a request waits for a leader. Consul looks for one at random intervals of up to a sixteenth of this.
  'performance.rpc_hold_timeout': 1.5 * BASE_TIMEOUT_MS,
  'autopilot.server_stabilization_time': BASE_TIMEOUT_MS,
};

/** A fragment in the last `-hcl` flag overrides every file and every other flag. */
export const shortenTimeouts: ShortenTimeouts = (launch, _timeouts, editor) => {
  const written = configurationOf(launch);
  const settings = [
    ...Object.entries(COUNTS).map(([path, most]) => toHcl(path, atMost(most, written?.get(path)))),
    ...Object.entries(DURATIONS_MS).map(([path, most]) =>
      toHcl(path, `${atMost(most, parseDuration(written?.get(path) ?? ''))}ms`),
    ),
  ];
  const flags = settings.map((fragment) => `-hcl=${fragment}`);
  const problem = addFlags(launch, flags, editor);
  return problem === undefined ? raftTimeouts(BASE_TIMEOUT_MS) : { problem };
};

function toHcl(path: string, value: number | string): string {
  const [outer = '', inner] = path.split('.');
  const assignment = `${inner ?? outer} = ${JSON.stringify(value)}`;
  return inner === undefined ? assignment : `${outer} { ${assignment} }`;
}
