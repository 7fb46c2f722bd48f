import type { Transaction } from '../../model/records/history.ts';
import type { Client } from './client.ts';

/**
 * A client that puts `space` before every key, and so meets none that the cluster already had.
 * Its callers go on using the usual names, which is how the history has them.
 */
export function inKeyspace(client: Client, space?: string): Client {
  if (space === undefined) return client;
  const stored = (key: string): string => space + key;
  const usual = (key: string): string => key.slice(space.length);
  const [append, grant, listKeys, transact, watch] = [
    client.append?.bind(client),
    client.grant?.bind(client),
    client.listKeys?.bind(client),
    client.transact?.bind(client),
    client.watch?.bind(client),
  ];
  // Every member is spelled out, so that one which is added to `Client` cannot be forgotten here.
  const renamed: { [Name in keyof Required<Client>]: Client[Name] } = {
    isConnected: () => client.isConnected(),
    setUp: client.setUp?.bind(client),
    read: (key, level) => client.read(stored(key), level),
    write: (key, value) => client.write(stored(key), value),
    compareAndSwap: (key, expected, next) => client.compareAndSwap(stored(key), expected, next),
    append: append && ((key, value) => append(stored(key), value)),
    grant: grant && ((key, ttlMs) => grant(stored(key), ttlMs)),
    renew: client.renew?.bind(client),
    listKeys: listKeys && (async (prefix) => (await listKeys(stored(prefix))).map(usual)),
    transact: transact && (async (asked) => withKeys(await transact(withKeys(asked, stored)), usual)),
    watch:
      watch &&
      (async (prefix, asked) => {
        const stream = await watch(stored(prefix), asked);
        return { ...stream, changes: stream.changes.map((each) => ({ ...each, key: usual(each.key) })) };
      }),
    compact: client.compact?.bind(client),
    readOwnCopy: async (prefix) => renameKeys(await client.readOwnCopy(stored(prefix)), usual),
    status: () => client.status(),
    close: () => client.close(),
  };
  return renamed;
}

function withKeys(transaction: Transaction, rename: (key: string) => string): Transaction {
  const { read, write } = transaction;
  return { ...transaction, read: renameKeys(read, rename), write: renameKeys(write, rename) };
}

function renameKeys<Value>(
  record: Readonly<Record<string, Value>>,
  rename: (key: string) => string,
): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [rename(key), value]));
}
