import { z } from 'zod';
import { Refused } from '../../model/errors.ts';
import { count } from '../../model/words.ts';
import type { OperationKinds } from '../workload.ts';

/** A lease or a session, whose key is deleted when it expires. */
export interface Lease {
  /** Empty until the server has granted it. */
  readonly id: string;
  /** As asked for in an invocation, and as the server gave it in an acknowledgement. */
  readonly ttlMs: number;
}

/** `leased` lists the keys that still exist under the prefix `key`, each without that prefix. */
export type LeaseOperation =
  | { readonly f: 'grant'; readonly key: string; readonly value: Lease }
  | { readonly f: 'renew'; readonly key: string; readonly value: Lease }
  | { readonly f: 'leased'; readonly key: string; readonly value: readonly string[] };

export interface LeaseClient {
  /** Makes a lease of at least `ttlMs`, and a key that is deleted when the lease expires. */
  grant(key: string, ttlMs: number): Promise<Lease>;
  /** Resolves to nothing if the server knows no such lease. */
  renew(id: string): Promise<Lease | undefined>;
  /** The keys with this prefix, read at the system's strongest level. */
  listKeys(prefix: string): Promise<string[]>;
}

/** The error of a `renew` whose lease the server does not know. */
export const NO_SUCH_LEASE = 'no such lease';

const leaseSchema = z.object({ ttlMs: z.number() });

export const operations: OperationKinds<LeaseOperation, LeaseClient> = {
  grant: {
    access: 'write',
    needs: ['grant'],
    perform: (client, { key, value }) => client.grant(key, value.ttlMs),
    value: leaseSchema,
    question: () => 'lease request',
  },
  renew: {
    access: 'write',
    needs: ['renew'],
    async perform(client, { value }) {
      const lease = await client.renew(value.id);
      if (!lease) throw new Refused(NO_SUCH_LEASE);
      return lease;
    },
    value: leaseSchema,
    question: () => 'lease renewal',
  },
  leased: {
    access: 'read',
    needs: ['listKeys'],
    perform: async (client, { key }) => (await client.listKeys(key)).map((each) => each.slice(key.length)),
    value: z.array(z.string()),
    question: () => 'list of leased keys',
    answer: ({ value }) => count(value.length, 'key'),
  },
};
