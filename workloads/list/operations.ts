import { show } from '../../model/words.ts';
import { needsValueOn } from '../register/operations.ts';
import type { OperationKinds } from '../workload.ts';

export interface Append {
  readonly f: 'append';
  readonly key: string;
  readonly value: number;
}

export interface ListClient {
  /** Adds a value to the key's list, in a way that would show if it were done twice. */
  append(key: string, value: number): Promise<void>;
}

export const operations: OperationKinds<Append, ListClient> = {
  append: {
    access: 'write',
    needs: ['append'],
    perform: async (client, { key, value }) => void (await client.append(key, value)),
    writes: ({ key, value }) => ({ [key]: value }),
    validate: needsValueOn('invoke'),
    question: ({ value }) => `append ${show(value)}`,
  },
};
