/**
 * Strict serializability. No value is written to a key twice and each transaction reads the keys that it writes, so
 * the history shows which transactions must come before which. A cycle among those rules out every order. Of a
 * transaction whose outcome is unknown only the writes are known, and it counts only if one of them was seen.
 */
import { callsOf } from '../../checker/calls.ts';
import { inconsistency } from '../../checker/inconsistency.ts';
import type { CheckContext } from '../../checker/oracle.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { Replica } from '../../model/records/observations.ts';
import type { Value } from '../register/operations.ts';
import type { WorkloadCheck } from '../workload.ts';
import { findCycle, type Edge } from './cycle.ts';
import type { Transaction, TransactionOperation } from './operations.ts';

/** How the evidence shows a transaction. */
export type Quoted = HistoryEvent | { readonly finalCopyOf: string };

interface CycleStep {
  readonly transaction: Quoted;
  readonly comesBeforeTheNextBecause: string;
}

export type Example =
  | { readonly cycle: readonly CycleStep[] }
  | { readonly key: string; readonly value: Value; readonly reader: Quoted };

interface Entry extends Pick<Transaction, 'read' | 'write'> {
  readonly invokedAt: number;
  readonly returnedAt: number;
  readonly shown: Quoted;
}

const IN_REAL_TIME = 'it returned before the next began';

function versionOf(key: string, value: Value): string {
  return `${key} = ${value}`;
}

function entriesOf(history: readonly HistoryEvent[]): Entry[] {
  return [...callsOf<TransactionOperation>(history, ['txn'])]
    .filter(({ outcome }) => outcome.type !== 'fail')
    .map(({ outcome, invokedAt, returnedAt }) => {
      const read = outcome.type === 'ok' ? { ...outcome.value.read } : {};
      return { read, write: outcome.value.write, invokedAt, returnedAt, shown: outcome };
    });
}

/** A settled replica's copy is one more transaction, which reads every key after all that were acknowledged. */
function finalReads(replicas: readonly Replica[], entries: readonly Entry[], endAt: number): Entry[] {
  const keys = [...new Set(entries.flatMap(({ write }) => Object.keys(write)))];
  return replicas.flatMap(({ node, values }) => {
    if (!values) return [];
    const valueOf = (key: string): Value => (typeof values[key] === 'number' ? values[key] : null);
    const read = Object.fromEntries(keys.map((key) => [key, valueOf(key)]));
    return { read, write: {}, invokedAt: endAt, returnedAt: Infinity, shown: { finalCopyOf: node } };
  });
}

class Order {
  /** From each entry to those that must come after it, with the reason. */
  readonly graph = new Map<Entry, Map<Entry, string>>();
  /** The reads of values that no entry wrote. */
  readonly unwritten: Example[] = [];

  constructor(all: readonly Entry[]) {
    const writers = new Map<string, Entry>();
    for (const entry of all) {
      for (const [key, value] of Object.entries(entry.write)) writers.set(versionOf(key, value), entry);
    }
    const seen = new Set<Entry>();
    for (const reader of all) {
      for (const [key, value] of Object.entries(reader.read)) {
        const writer = writers.get(versionOf(key, value));
        if (writer) this.#add(writer, reader, `the next read its ${versionOf(key, value)}`);
        if (writer) seen.add(writer);
        else if (value !== null) this.unwritten.push({ key, value, reader: reader.shown });
      }
    }
    const committed = all.filter((entry) => seen.has(entry) || Object.keys(entry.read).length > 0);
    this.#addOverwrites(committed);
    this.#addRealTime(committed);
  }

  /** Whoever read a value comes before whoever replaced it. No key is deleted, so every write replaces its absence. */
  #addOverwrites(entries: readonly Entry[]): void {
    const replacers = new Map<string, Entry[]>();
    for (const entry of entries) {
      for (const key of Object.keys(entry.write)) {
        const version = versionOf(key, entry.read[key] ?? null);
        replacers.set(version, [...(replacers.get(version) ?? []), entry]);
      }
    }
    for (const reader of entries) {
      for (const [key, value] of Object.entries(reader.read)) {
        const version = versionOf(key, value);
        for (const replacer of replacers.get(version) ?? []) {
          if (replacer !== reader) this.#add(reader, replacer, `it read ${version}, which the next replaced`);
        }
      }
    }
  }

  /** Each entry follows only the latest of those that had returned when it began, which implies the rest. */
  #addRealTime(entries: readonly Entry[]): void {
    const moments = entries
      .flatMap((entry) => [
        { entry, at: entry.invokedAt, isReturn: false },
        { entry, at: entry.returnedAt, isReturn: true },
      ])
      .filter(({ at }) => at < Infinity)
      .sort((one, other) => one.at - other.at);
    let latest: Entry[] = [];
    for (const { entry, isReturn } of moments) {
      if (isReturn) latest = [...latest.filter(({ returnedAt }) => returnedAt > entry.invokedAt), entry];
      else for (const earlier of latest) this.#add(earlier, entry, IN_REAL_TIME);
    }
  }

  #add(first: Entry, next: Entry, reason: string): void {
    this.graph.set(first, (this.graph.get(first) ?? new Map<Entry, string>()).set(next, reason));
  }
}

/** A run of steps in real time is one step. */
function describeCycle(cycle: readonly Edge<Entry, string>[]): CycleStep[] {
  return cycle
    .filter(({ label }, index) => label !== IN_REAL_TIME || cycle.at(index - 1)?.label !== IN_REAL_TIME)
    .map(({ from, label }) => ({ transaction: from.shown, comesBeforeTheNextBecause: label }));
}

/** Why the order cannot be inferred, which can happen only in a history that our generator did not make. */
function obstacleIn(entries: readonly Entry[], { writersOf }: CheckContext): string | undefined {
  const versions = new Set<string>();
  for (const { write } of entries) {
    for (const [key, value] of Object.entries<Value>(write)) {
      if (value === null) return `one deletes ${key}`;
      if (versions.has(versionOf(key, value))) return `two of them write ${versionOf(key, value)}`;
      versions.add(versionOf(key, value));
    }
  }
  for (const key of new Set(entries.flatMap(({ read, write }) => Object.keys({ ...read, ...write })))) {
    const other = writersOf(key).find((f) => f !== 'txn');
    if (other !== undefined) return `"${other}" changes ${key} too`;
  }
  return undefined;
}

export const checkTransactions: WorkloadCheck = ({ history, recovery }, context) => {
  const entries = entriesOf(history);
  if (entries.length === 0) return [];
  const obstacle = obstacleIn(entries, context);
  if (obstacle !== undefined) return [{ reason: `the transactions cannot be judged, since ${obstacle}` }];
  const finals = finalReads(recovery?.replicas ?? [], entries, history.length);
  const { graph, unwritten } = new Order([...entries, ...finals]);
  const cycle = describeCycle(findCycle(graph) ?? []);
  return [
    ...inconsistency(
      'transaction-unwritten',
      `${unwritten.length} read(s) gave a value that no successful or unknown transaction wrote`,
      unwritten,
    ),
    ...inconsistency(
      'transaction-cycle',
      `${cycle.length} transaction(s) cannot be put in any order`,
      cycle.length > 0 ? [{ cycle }] : [],
    ),
  ];
};
