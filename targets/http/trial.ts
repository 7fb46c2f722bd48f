/** Tries the user's requests on a fresh cluster, so that a mistake in them is named before it can look like a bug. */
import { randomBytes } from 'node:crypto';
import { Misconfigured } from '../../model/errors.ts';
import { show } from '../../model/words.ts';
import type { Client } from '../clients/client.ts';

/** Unlike any count, index or status that an answer might hold in place of the value. */
const [FIRST, SECOND, THIRD] = [314_159, 271_828, 161_803];

/** Each client has its own, since all members are tried at once. */
export function trialKey(): string {
  return `conan-proxy/trial/${randomBytes(4).toString('hex')}`;
}

/** It may be repeated, so a member whose reads trail its writes passes in the end. */
export async function tryOut(client: Client, key: string): Promise<void> {
  await client.write(key, FIRST);
  const read = await client.read(key);
  if (read !== FIRST) {
    throw new Misconfigured(
      `http.read gave ${show(read)} for a key that http.write had just set to ${FIRST}; check both requests`,
    );
  }
  const unwritten = await client.read(`${key}/unwritten`);
  if (unwritten !== null) {
    throw new Misconfigured(
      `http.read gave ${unwritten} for a key that was never written; check its "absent"`,
    );
  }
  const copy = await client.readOwnCopy?.(key, [key]);
  if (copy && copy[key] !== FIRST) {
    throw new Misconfigured(
      `http.own-copy gave ${show(copy[key])} for a key that holds ${FIRST}; check its request`,
    );
  }
  if (!client.compareAndSwap) return;

  const swapped = `${key}/cas`;
  await client.write(swapped, FIRST);
  if (!(await client.compareAndSwap(swapped, FIRST, SECOND))) {
    throw new Misconfigured(
      'http.cas failed with the right {expected}; check its request and its "mismatch"',
    );
  }
  if (await client.compareAndSwap(swapped, FIRST, THIRD)) {
    throw new Misconfigured(
      'http.cas succeeded with a wrong {expected}; check its request and its "mismatch"',
    );
  }
}
