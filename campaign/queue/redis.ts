import { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { EnvironmentError, messageOf } from '../../model/errors.ts';

const RETRY_MS = 500;
const MOST_RETRIES = 40;

export interface QueueSettings {
  readonly url: string;
  readonly logger: Logger;
  readonly signal: AbortSignal;
}

/** Connects, or says why not. `loss` aborts if the connection is lost later and not made again in 20 s. */
export async function connectRedis(url: string): Promise<{ connection: Redis; loss: AbortSignal }> {
  const loss = new AbortController();
  // The address may hold a password.
  const { host } = new URL(url);
  let hasConnected = false;
  let cause: unknown;
  const redis = new Redis(url, {
    lazyConnect: true,
    // BullMQ's blocking commands need this.
    maxRetriesPerRequest: null,
    retryStrategy(retries) {
      if (hasConnected && retries <= MOST_RETRIES) return RETRY_MS;
      if (hasConnected) loss.abort(new EnvironmentError(`lost Redis at ${host}: ${messageOf(cause)}`));
      return null;
    },
  });
  redis.on('error', (error) => (cause = error));
  try {
    await redis.connect();
    await redis.ping();
  } catch (error) {
    redis.disconnect();
    throw new EnvironmentError(`cannot use Redis at ${host}: ${messageOf(cause ?? error)}`);
  }
  hasConnected = true;
  return { connection: redis, loss: loss.signal };
}
