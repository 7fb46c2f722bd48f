/** The settings that `--fast` gives every system that allows them. */

/** Any shorter, and a busy machine causes elections that no fault asked for. */
export const FAST_ELECTION_MS = 250;

/** The log entries between two snapshots, and those kept after one. The bulk load writes more than that in a second. */
export const FAST_LOG_ENTRIES = 200;

/** For a system that looks only now and then whether a snapshot is due. */
export const FAST_SNAPSHOT_CHECK_MS = 250;

/** The smaller of the two, where `written` is a number at all. */
export function atMost(most: number, written?: string | number): number {
  return Math.min(most, Number(written) || most);
}
