import { status, type ClientDuplexStream, type StatusObject } from '@grpc/grpc-js';
import type { Change, Watch } from '../../workloads/watch/operations.ts';
import type { WatchResponse } from './api.ts';

/** Gathers a stream's changes until its time is up, or it ends or is cancelled. It rejects only if none came. */
export function follow(
  stream: ClientDuplexStream<object, WatchResponse>,
  { from, forMs }: Watch,
): Promise<Watch> {
  const timer = setTimeout(() => stream.cancel(), forMs);
  const changes: Change[] = [];
  let compactedTo: number | undefined;
  let refusal = '';

  stream.on('data', ({ events, canceled, cancelReason, compactRevision }: WatchResponse) => {
    for (const { kv } of events) {
      changes.push({ revision: Number(kv.modRevision), key: kv.key, value: Number(kv.value) });
    }
    compactedTo ??= Number(compactRevision) || undefined;
    refusal ||= cancelReason;
    if (canceled || compactedTo) stream.cancel();
  });
  // The `status` event reports the same error.
  stream.on('error', () => undefined);

  return new Promise((resolve, reject) => {
    stream.on('status', ({ code, details }: StatusObject) => {
      clearTimeout(timer);
      const failure = code === status.CANCELLED ? refusal : details;
      if (failure && changes.length === 0 && !compactedTo) reject(new Error(failure));
      // Responses that were still buffered must not be added to a result that has been recorded.
      else resolve({ from, forMs, changes: [...changes], compactedTo });
    });
  });
}
