import type { CheckpointEvent } from '../../explore/live/messages.ts';
import { count, seconds } from '../../model/words.ts';

export function describeCheckpoint({
  checkpoint,
  prefixes,
  observed,
  readyMs,
  pausedMs,
}: CheckpointEvent): string {
  const pause = pausedMs === undefined ? '' : `, with the router paused for ${pausedMs.toFixed(1)} ms`;
  const table = `${prefixes} ${prefixes === 1 ? 'prefix' : 'prefixes'}`;
  return `${checkpoint} checkpoint in ${seconds(readyMs, 2)}${pause}: ${table}, and ${count(observed, 'route')} from the peer to start from`;
}
