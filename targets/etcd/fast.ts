import { isMap, parseDocument } from 'yaml';
import { atMost, FAST_ELECTION_MS, FAST_LOG_ENTRIES } from '../common/fast.ts';
import type { Launch, LaunchEditor, ShortenTimeouts } from '../target.ts';
import { configFileOf, settingsOf, variableOf } from './settings.ts';

const HEARTBEATS_IN_AN_ELECTION = 10;

/** Late 3.5 knows only the old name, 3.7 only the new one, and 3.6 refuses to be given both. */
const KEPT_ENTRIES = 'snapshot-catchup-entries';
const OLD_KEPT_ENTRIES = {
  flag: `experimental-${KEPT_ENTRIES}`,
  key: 'experimental-snapshot-catch-up-entries',
};

type Values = Readonly<Record<string, number>>;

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
  if (path === undefined) setOutsideFile(values, editor);
  else if (!setInFile(values, path, launch, editor)) {
    return { problem: `its settings are in ${path}, which is no YAML file that the Compose file supplies` };
  }
  return { heartbeatMs, electionMs };
};

/** etcd refuses a flag that it does not know, and a setting that is given both ways. An unknown variable it ignores. */
function setOutsideFile(values: Values, editor: LaunchEditor): void {
  for (const [name, value] of Object.entries(values)) {
    if (!editor.replaceFlag(name, String(value))) editor.setVariable(variableOf(name), String(value));
  }
}

function setInFile(values: Values, path: string, launch: Launch, editor: LaunchEditor): boolean {
  const [text = ''] = launch.filesAt(path).values();
  const file = parseDocument(text);
  if (file.errors.length > 0 || !isMap(file.contents)) return false;
  for (const [name, value] of Object.entries(values)) file.set(name, value);
  editor.replaceFile(path, file.toString({ lineWidth: 0 }));
  return true;
}
