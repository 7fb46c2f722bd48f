import { Redis } from 'ioredis';
import { EnvironmentError, messageOf } from '../../model/errors.ts';

const RETRY_MS = 500;
const MOST_RETRIES = 40;

/** Connects, or says why not. A connection that is lost later and not made again in 20 s calls `onLoss`. */
export async function connectRedis(url: string, onLoss: (error: EnvironmentError) => void): Promise<Redis> {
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
      if (hasConnected) onLoss(new EnvironmentError(`lost Redis at ${host}: ${messageOf(cause)}`));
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
  return redis;
}
