import { messageOf } from '../../model/errors.ts';
import { NO_SUCH_LEASE } from '../../model/records/history.ts';
import type { Completion, Operation } from '../../model/records/history.ts';
import { Refused } from '../../targets/clients/client.ts';
import type { Client } from '../../targets/clients/client.ts';

/** Asks a client for one operation. It never rejects: an error is one of the ways in which an operation ends. */
export async function perform(operation: Operation, client: Client): Promise<Completion> {
  try {
    return await request(operation, client);
  } catch (error) {
    const hadNoEffect = onlyReads(operation) || error instanceof Refused;
    return { ...operation, type: hadNoEffect ? 'fail' : 'info', error: messageOf(error) };
  }
}

function onlyReads({ f, value }: Operation): boolean {
  return f === 'txn' ? Object.keys(value.write).length === 0 : ['read', 'leased', 'watch'].includes(f);
}

function lacking(ability: keyof Client): never {
  throw new Refused(`this client has no ${ability}`);
}

async function request(operation: Operation, client: Client): Promise<Completion> {
  const { key } = operation;
  const type = 'ok';
  switch (operation.f) {
    case 'read':
      return { ...operation, type, value: await client.read(key, operation.level) };
    case 'write':
      await client.write(key, operation.value);
      return { ...operation, type };
    case 'append':
      if (!client.append) lacking('append');
      await client.append(key, operation.value);
      return { ...operation, type };
    case 'cas':
      if (await client.compareAndSwap(key, ...operation.value)) return { ...operation, type };
      return { ...operation, type: 'fail', error: 'mismatch' };
    case 'grant':
      if (!client.grant) lacking('grant');
      return { ...operation, type, value: await client.grant(key, operation.value.ttlMs) };
    case 'renew': {
      if (!client.renew) lacking('renew');
      const value = await client.renew(operation.value.id);
      return value ? { ...operation, type, value } : { ...operation, type: 'fail', error: NO_SUCH_LEASE };
    }
    case 'leased':
      if (!client.listKeys) lacking('listKeys');
      return {
        ...operation,
        type,
        value: (await client.listKeys(key)).map((each) => each.slice(key.length)),
      };
    case 'txn':
      if (!client.transact) lacking('transact');
      return { ...operation, type, value: await client.transact(operation.value) };
    case 'watch':
      if (!client.watch) lacking('watch');
      return { ...operation, type, value: await client.watch(key, operation.value) };
    case 'fill':
      await fill(client, key, operation.value);
      return { ...operation, type };
    case 'compact':
      if (!client.compact) lacking('compact');
      await client.compact();
      return { ...operation, type };
  }
}

/** Waits for every write even if one fails, so that a struggling member is not sent more and more at once. */
async function fill(client: Client, prefix: string, count: number): Promise<void> {
  const writes = Array.from({ length: count }, (_, index) => client.write(`${prefix}${index}`, index));
  const failure = (await Promise.allSettled(writes)).find((result) => result.status === 'rejected');
  // One refusal says nothing of the other writes.
  if (failure) throw new Error(messageOf(failure.reason));
}
