import { parseDuration } from '../../model/parsing/duration.ts';
import { atMost, FAST_ELECTION_MS, FAST_LOG_ENTRIES, FAST_SNAPSHOT_CHECK_MS } from '../common/fast.ts';
import type { ShortenTimeouts } from '../target.ts';
import { flagValue } from '../common/flags.ts';
import { raftTimeouts } from '../common/hashicorp-raft.ts';
import { ownFlags } from './image.ts';
import { flagsOf } from './recognise.ts';

/** The log keeps a quarter more entries than `-raft-snap`. */
export const shortenTimeouts: ShortenTimeouts = (launch, timeouts, editor) => {
  const written = flagsOf(launch);
  const atMostMs = (most: number, name: string): number =>
    atMost(most, parseDuration(flagValue(written ?? [], name) ?? ''));
  // hashicorp/raft requires each of these to be at least the one before.
  const electionMs = atMost(FAST_ELECTION_MS, timeouts.electionMs);
  const silenceMs = atMostMs(electionMs, 'raft-timeout');
  const leaseMs = atMostMs(silenceMs, 'raft-leader-lease-timeout');
  const values = {
    'raft-election-timeout': `${electionMs}ms`,
    'raft-timeout': `${silenceMs}ms`,
    'raft-leader-lease-timeout': `${leaseMs}ms`,
    'raft-snap': String(atMost(FAST_LOG_ENTRIES, flagValue(written ?? [], 'raft-snap'))),
    'raft-snap-int': `${atMostMs(FAST_SNAPSHOT_CHECK_MS, 'raft-snap-int')}ms`,
  };

  // No flag may follow the data folder, so new ones go first.
  const flags = Object.entries(values).flatMap(([name, value]) =>
    editor.replaceFlag(name, value) ? [] : `-${name}=${value}`,
  );
  const isAdded = ['rqlited', 'docker-entrypoint.sh'].some((program) =>
    editor.addArguments([program], 'first', flags),
  );
  if (!isAdded && !written) return { problem: 'its command does not show where rqlited is run' };
  if (!isAdded) editor.changeCommand((command) => [...flags, ...ownFlags(command)]);
  return raftTimeouts(silenceMs, electionMs);
};
