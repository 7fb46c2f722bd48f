/** An answer holds the members' logs. It has a key of its own, since BullMQ keeps what a job returns among its events, which never expire. */
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';

/** A campaign that was killed leaves answers that nobody takes. */
export const UNCLAIMED_SECONDS = 3600;

function keyOf({ queueQualifiedName, id = '' }: Job): string {
  return `${queueQualifiedName}:answer:${id}`;
}

export async function leaveAnswer(redis: Redis, job: Job, answer: object): Promise<void> {
  await redis.set(keyOf(job), JSON.stringify(answer), 'EX', UNCLAIMED_SECONDS);
}

export async function takeAnswer(redis: Redis, job: Job): Promise<unknown> {
  const answer = await redis.get(keyOf(job));
  if (answer === null) throw new Error('its answer is no longer in Redis');
  await redis.del(keyOf(job));
  return JSON.parse(answer);
}
