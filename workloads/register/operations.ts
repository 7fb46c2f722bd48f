import { z } from 'zod';
import { InputError, Refused } from '../../model/errors.ts';
import { MISMATCH, type Completion, type OnRevision, type Operation } from '../../model/records/history.ts';
import { show } from '../../model/words.ts';
import type { OperationKind, OperationKinds } from '../workload.ts';

/** What a register holds; `null` is a key that does not exist. */
export type Value = number | null;

export type RegisterOperation =
  | { readonly f: 'read'; readonly key: string; readonly value: Value; readonly level?: string }
  | { readonly f: 'write'; readonly key: string; readonly value: number }
  | { readonly f: 'cas'; readonly key: string; readonly value: readonly [expected: Value, next: number] };

export interface RegisterClient {
  /** Reads at the system's strongest level, or at the `level` that a workload names. */
  read(key: string, level?: string, onRevision?: OnRevision): Promise<Value>;
  write(key: string, value: number, onRevision?: OnRevision): Promise<void>;
  /** Resolves to false if the key held another value. */
  compareAndSwap?(key: string, expected: Value, next: number, onRevision?: OnRevision): Promise<boolean>;
}

export const operations: OperationKinds<RegisterOperation, Required<RegisterClient>> = {
  read: {
    access: 'read',
    perform: (client, { key, level }, onRevision) => client.read(key, level, onRevision),
    step: () => null,
    validate: needsValueOn('ok'),
    answer: ({ value }) => show(value),
  },
  write: {
    access: 'write',
    perform: async (client, { key, value }, onRevision) => void (await client.write(key, value, onRevision)),
    writes: ({ key, value }) => ({ [key]: value }),
    step: (number) => number,
    validate: needsValueOn('invoke'),
    question: ({ value }) => `write ${show(value)}`,
  },
  cas: {
    access: 'read-write',
    needs: ['compareAndSwap'],
    async perform(client, { key, value }, onRevision) {
      if (await client.compareAndSwap(key, ...value, onRevision)) return value;
      throw new Refused(MISMATCH);
    },
    writes: ({ key, value }) => ({ [key]: value[1] }),
    // It expects what the last successful step on its key wrote or read.
    step: (number, last) => [(last && valueAfter(last)) ?? null, number],
    value: z.array(z.unknown()),
    validate({ type, value }) {
      if (type !== 'invoke' || (Array.isArray(value) && value.length === 2)) return;
      throw new InputError(
        `value: ${value === undefined ? 'is missing' : 'expected [expected, new] for a cas'}`,
      );
    },
    question: ({ value }) => `cas ${value.map(show).join(' to ')}`,
  },
};

/** The operation's other lines may leave the value out. */
export function needsValueOn(carrier: 'invoke' | 'ok'): OperationKind['validate'] {
  return ({ type, value }) => {
    if (type === carrier && value === undefined) throw new InputError('value: is missing');
  };
}

/** What the key held as the operation ended, if that is known. */
export function valueAfter(completion: Completion): Value | undefined {
  if (completion.type !== 'ok' || !isRegisterOperation(completion)) return undefined;
  return completion.f === 'cas' ? completion.value[1] : completion.value;
}

function isRegisterOperation(operation: Operation): operation is RegisterOperation {
  return Object.hasOwn(operations, operation.f);
}
