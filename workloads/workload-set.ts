import { callsOf, isOfClient } from '../checker/calls.ts';
import type { WorkloadChecks } from '../checker/judge.ts';
import type { Check, CheckContext, Doubt } from '../checker/oracle.ts';
import type { HistoryEvent, Operation } from '../model/records/history.ts';
import { WORKLOADS } from './index.ts';
import type { OperationKind, Workload, WorkloadCheck } from './workload.ts';

const BUILT_IN: readonly Workload[] = Object.values(WORKLOADS).map((each) =>
  typeof each === 'function' ? each() : each,
);

/** By key, the `f`s that may have changed it. A key that ends in "/" stands for all keys under it. */
type Writers = Map<string, Set<string>>;

/** What an operation that names no key may have changed. */
const EVERY_KEY = '';

/** The built-in workloads and any others: what their operations mean, and which checks judge them. */
export class WorkloadSet {
  readonly workloads: readonly Workload[];
  readonly operations: ReadonlyMap<string, OperationKind>;
  readonly checks: ReadonlyMap<string, WorkloadCheck>;
  readonly sentences: ReadonlyMap<string, string>;

  /** Throws if two workloads give one name to different things. */
  constructor(others: readonly Workload[] = []) {
    this.workloads = [...BUILT_IN, ...others];
    this.operations = this.#merge('operation', ({ operations }) => operations);
    this.checks = this.#merge('check', ({ checks }) => checks);
    this.sentences = this.#merge('finding', ({ sentences }) => sentences);
  }

  /** The operations, beyond the built-in ones, that a step of a sequence can ask for. */
  get addedSteps(): string[] {
    const added = [...this.operations].filter(([f]) => !BUILT_IN_WORKLOADS.operations.has(f));
    return added.filter(([, kind]) => 'step' in kind).map(([f]) => f);
  }

  /** By key, what an operation writes. The value is absent where its kind does not say. */
  writesOf(operation: Operation): Readonly<Record<string, unknown>> {
    const kind = this.operations.get(operation.f);
    if (kind?.access === 'read' || kind?.access === 'chore') return {};
    const key = keyOf(operation);
    return kind?.writes?.({ ...operation, key }) ?? { [key]: undefined };
  }

  /** The checks that can read this history, and one more that names the operations which none of them judges. */
  checksFor(history: readonly HistoryEvent[], paired?: CheckContext['paired']): WorkloadChecks {
    const misshapen = this.#misshapenIn(history);
    const readers = this.workloads.filter((each) => !operationsOf(each).some((f) => misshapen.has(f)));
    const chores = [...this.operations].filter(([, { access }]) => access === 'chore').map(([f]) => f);
    const judged = new Set([...readers.filter(hasOwnCheck).flatMap(operationsOf), ...chores]);

    let writers: Writers | undefined;
    const writersOf = (key: string): string[] =>
      writersIn((writers ??= this.#writers(history, misshapen)), key);
    const checks = readers
      .flatMap(({ checks = {} }) => Object.entries(checks))
      .map(([name, check]): [string, Check] => [
        name,
        (seen, limits) => check(seen, { ...limits, writersOf, paired }),
      ]);
    const unjudged = (): Doubt[] => this.#unjudgedIn(history, judged, misshapen);
    return { checks: { ...Object.fromEntries(checks), 'unjudged operations': unjudged }, chores };
  }

  /** The `f`s whose lines do not fit their schema. Jepsen, for one, has a `txn` of another shape. */
  #misshapenIn(history: readonly HistoryEvent[]): Set<string> {
    const misshapen = new Set<string>();
    for (const { f, type, value } of history) {
      const kind = this.operations.get(f);
      const isIgnoredByChecks = kind?.access === 'read' ? type !== 'ok' : type === 'fail';
      if (!isIgnoredByChecks && !kind?.validate && kind?.value?.safeParse(value).success === false) {
        misshapen.add(f);
      }
    }
    return misshapen;
  }

  #writers(history: readonly HistoryEvent[], misshapen: ReadonlySet<string>): Writers {
    const writers: Writers = new Map();
    for (const call of callsOf(history)) {
      const { invocation, outcome } = call;
      if (outcome.type === 'fail' || (keyOf(invocation) === EVERY_KEY && !isOfClient(call))) continue;
      for (const key of misshapen.has(invocation.f) ? [EVERY_KEY] : Object.keys(this.writesOf(invocation))) {
        writers.set(key, (writers.get(key) ?? new Set<string>()).add(invocation.f));
      }
    }
    return writers;
  }

  #unjudgedIn(history: readonly HistoryEvent[], judged: Set<string>, misshapen: Set<string>): Doubt[] {
    if (history.every(({ f }) => judged.has(f))) return [];
    const counts = new Map<string, number>();
    for (const call of callsOf(history)) {
      const { f, type } = call.outcome;
      if (!judged.has(f) && type !== 'fail' && isOfClient(call)) counts.set(f, (counts.get(f) ?? 0) + 1);
    }
    if (counts.size === 0) return [];
    const amounts = [...counts].map(
      ([f, amount]) =>
        `${amount} with f ${JSON.stringify(f)}${misshapen.has(f) ? ' in an unknown shape' : ''}`,
    );
    const areKnown = [...counts.keys()].every((f) => this.operations.has(f));
    const hint = areKnown ? '' : "; if they are a plug-in's, name it with --plugin";
    return [{ reason: `no check judges some operations: ${amounts.join(', ')}${hint}` }];
  }

  #merge<Part>(
    what: string,
    partsOf: (workload: Workload) => Readonly<Record<string, Part>> | undefined,
  ): Map<string, Part> {
    const merged = new Map<string, Part>();
    for (const [name, part] of this.workloads.flatMap((each) => Object.entries(partsOf(each) ?? {}))) {
      if ((merged.get(name) ?? part) !== part) {
        throw new Error(`there is already another ${what} named "${name}"`);
      }
      merged.set(name, part);
    }
    return merged;
  }
}

export const BUILT_IN_WORKLOADS = new WorkloadSet();

function operationsOf({ operations = {} }: Workload): string[] {
  return Object.keys(operations);
}

/** The built-in checks, which a plug-in's workload may inherit, know nothing of its operations. */
function hasOwnCheck(workload: Workload): boolean {
  const isBuiltIn = BUILT_IN.includes(workload);
  return Object.keys(workload.checks ?? {}).some((name) => isBuiltIn || !BUILT_IN_WORKLOADS.checks.has(name));
}

function writersIn(writers: Writers, key: string): string[] {
  const prefixes = [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));
  return [key, ...prefixes, EVERY_KEY].flatMap((each) => [...(writers.get(each) ?? [])]);
}

/** In other people's histories a key may be absent. */
function keyOf({ key = EVERY_KEY }: Partial<Operation>): string {
  return key;
}
