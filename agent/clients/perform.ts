import { messageOf, Redirected, Refused } from '../../model/errors.ts';
import type { Completion, Operation } from '../../model/records/history.ts';
import type { Client } from '../../targets/clients/client.ts';
import type { WorkloadSet } from '../../workloads/workload-set.ts';
import type { OperationKind } from '../../workloads/workload.ts';

export interface PerformParts {
  readonly workloads: WorkloadSet;
  /** Goes before every key that the cluster is sent, so that none is one it already had. The history leaves it out. */
  readonly keyspace?: string;
  /** Collects the keys that operations may have written, with their `f`s, for a client that cannot list keys. */
  readonly written?: Map<string, Set<string>>;
}

interface Redirection {
  /** The member that the client was told to ask instead. */
  readonly redirectedTo?: string;
}

/** Asks a client for one operation. It never rejects: an error is one of the ways in which an operation ends. */
export async function perform(
  operation: Operation,
  client: Client,
  { workloads, keyspace = '', written }: PerformParts,
): Promise<Completion & Redirection> {
  const kind = workloads.operations.get(operation.f);
  if (!kind) return { ...operation, type: 'fail', error: `no workload has the operation "${operation.f}"` };
  const lacking = kind.needs?.find((method) => typeof Reflect.get(client, method) !== 'function');
  if (lacking) return { ...operation, type: 'fail', error: `this client has no ${lacking}` };

  const renamed = (value: unknown, rename: (key: string) => string): unknown =>
    keyspace && kind.renameKeys ? kind.renameKeys(value, rename) : value;
  const told: { revision?: number } = {};
  try {
    for (const key of Object.keys(workloads.writesOf(operation))) {
      written?.set(key, (written.get(key) ?? new Set<string>()).add(operation.f));
    }
    const sent = { key: keyspace + operation.key, value: renamed(operation.value, (key) => keyspace + key) };
    const answer = await kind.perform(
      client,
      { ...operation, ...sent },
      (revision) => (told.revision = revision),
    );
    const value =
      answer === undefined ? operation.value : renamed(answer, (key) => key.slice(keyspace.length));
    return { ...operation, type: 'ok', value, ...told };
  } catch (error) {
    const hadNoEffect = error instanceof Refused || onlyReads(kind, operation);
    if (error instanceof Redirected) {
      return { ...operation, type: 'fail', error: error.message, redirectedTo: error.node };
    }
    return { ...operation, type: hadNoEffect ? 'fail' : 'info', error: messageOf(error), ...told };
  }
}

function onlyReads(kind: OperationKind, operation: Operation): boolean {
  const writes = kind.writes?.(operation);
  return kind.access === 'read' || (writes !== undefined && Object.keys(writes).length === 0);
}
