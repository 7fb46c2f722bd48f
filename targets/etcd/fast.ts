import { atMost, FAST_ELECTION_MS, FAST_LOG_ENTRIES } from '../common/fast.ts';
import type { ShortenTimeouts } from '../target.ts';
import { changeSettings, configFileOf, settingsOf } from './settings.ts';

const HEARTBEATS_IN_AN_ELECTION = 10;

/** Late 3.5 knows only the old name, 3.7 only the new one, and 3.6 refuses to be given both. */
const KEPT_ENTRIES = 'snapshot-catchup-entries';
const OLD_KEPT_ENTRIES = {
  flag: `experimental-${KEPT_ENTRIES}`,
  key: 'experimental-snapshot-catch-up-entries',
};

/** The least TTL of a lease follows the election timeout by itself. */
export const shortenTimeouts: ShortenTimeouts = (launch, timeouts, editor) => {
  const setting = settingsOf(launch);
  const path = configFileOf(launch);
  const oldName = OLD_KEPT_ENTRIES[path === undefined ? 'flag' : 'key'];
  const isOld = setting(KEPT_ENTRIES) === undefined && /:v?3\.5\b/.test(launch.image ?? '');
  const keptEntries = isOld || setting(oldName) !== undefined ? oldName : KEPT_ENTRIES;

  const electionMs = atMost(FAST_ELECTION_MS, timeouts.electionMs);
  const heartbeatMs = atMost(Math.ceil(electionMs / HEARTBEATS_IN_AN_ELECTION), timeouts.heartbeatMs);
  const values = {
    'heartbeat-interval': heartbeatMs,
    'election-timeout': electionMs,
    'snapshot-count': atMost(FAST_LOG_ENTRIES, setting('snapshot-count')),
    [keptEntries]: atMost(FAST_LOG_ENTRIES, setting(keptEntries)),
  };
  const problem = changeSettings(launch, values, editor);
  return problem === undefined ? { heartbeatMs, electionMs } : { problem };
};
