/** Simulated histories, and the plainest possible judge of them. */
import { Operations, type HistoryLine } from '../../checker/linearizability/operations.ts';
import type { Random } from '../../model/random.ts';
import { registerGenerator } from '../../workloads/register/index.ts';

export interface Request {
  readonly f: string;
  readonly key: string;
  readonly value: unknown;
}

export interface Simulation {
  readonly operations: number;
  readonly processes: number;
  /** The share of requests that time out. Each of those takes effect later, or never. */
  readonly timeouts: number;
  /** The share of requests that are answered from a value which the key held earlier. */
  readonly staleness?: number;
  readonly workload: {
    next(): Request;
    ended?(completion: Request & { type: 'ok' | 'fail' }): void;
    saw?(key: string, value: never): void;
  };
}

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

function appended(held: unknown, value: unknown) {
  return typeof value === 'string' ? `${held ?? ''}${value}` : [...((held ?? []) as unknown[]), value];
}

/** Clients of a store that applies each request at one moment. Without staleness the history is therefore legal. */
export function* simulate(random: Random, simulation: Simulation): Generator<HistoryLine> {
  const { operations, processes, timeouts, staleness = 0, workload } = simulation;
  const versions = new Map<string, unknown[]>();
  const apply = ({ f, key, value }: Request) => {
    const past = versions.get(key) ?? [null];
    versions.set(key, past);
    const held = past[random.chance(staleness) ? random.integer(0, past.length - 1) : past.length - 1];
    if (f === 'read') return { type: 'ok' as const, value: Array.isArray(held) ? [...held] : held };
    const [expected, next] = f === 'cas' ? (value as unknown[]) : [held, value];
    if (f === 'cas' && !same(expected, held)) return { type: 'fail' as const, value, error: 'mismatch' };
    // With no past to keep, a list grows in place, so that a million appends stay cheap.
    if (staleness === 0 && f === 'append' && Array.isArray(held)) held.push(next);
    else past[staleness === 0 ? 0 : past.length] = f === 'append' ? appended(held, next) : next;
    return { type: 'ok' as const, value };
  };

  type Client = { process: number; request?: Request; answer?: ReturnType<typeof apply> };
  const clients = Array.from({ length: processes }, (_, process): Client => ({ process }));
  const inFlight: Request[] = [];
  for (let started = 0, ended = 0; ended < operations;) {
    if (inFlight.length > 0 && random.chance(0.1)) apply(inFlight.shift()!);
    const client = random.pick(clients);
    const { process, request, answer } = client;
    if (!request) {
      if (started++ >= operations) continue;
      client.request = workload.next();
      yield { process, type: 'invoke', ...client.request };
    } else if (answer) {
      const seen = request.f === 'cas' ? (answer.value as unknown[])[1] : answer.value;
      if (answer.type === 'ok') workload.saw?.(request.key, seen as never);
      workload.ended?.({ ...request, ...answer });
      yield { process, ...request, ...answer };
      client.request = client.answer = undefined;
      ended++;
    } else if (random.chance(timeouts)) {
      if (random.chance(0.5)) inFlight.push(request);
      yield { process, type: 'info', ...request, error: 'timeout' };
      client.request = undefined;
      client.process += processes;
      ended++;
    } else {
      client.answer = apply(request);
    }
  }
}

/** The kv workload, with every operation on the same key. */
export const oneRegister = (key: string, random: Random): Simulation['workload'] => {
  const workload = registerGenerator(key, random);
  let lastSeen: number | null = null;
  return {
    next() {
      const operation = { ...workload.next(), key };
      return operation.f === 'cas' ? { ...operation, value: [lastSeen, operation.value[1]] } : operation;
    },
    saw: (_key, value) => void (lastSeen = value),
  };
};

/** One process that does these on the key `k`, each after the other. */
export function inTurn(...operations: [f: string, value: unknown, ending?: object][]): HistoryLine[] {
  return operations.flatMap(([f, value, ending]): HistoryLine[] => [
    { process: 1, type: 'invoke', f, key: 'k', value: f === 'read' ? null : value },
    { process: 1, type: 'ok', f, key: 'k', value, ...ending },
  ]);
}

/** Concurrent cas from each of 12 values to each other. They must end where they began, which no search sees soon. */
export function hardHistory(): HistoryLine[] {
  const values = Array.from({ length: 12 }, (_, value) => value);
  const swaps = values.flatMap((from) => values.filter((to) => to !== from).map((to) => [from, to]));
  const lines = (type: 'invoke' | 'ok') =>
    swaps.map((value, index) => ({ process: index + 2, type, f: 'cas', value }));
  const history = [...inTurn(['write', 0]), ...lines('invoke'), ...lines('ok'), ...inTurn(['read', 1])];
  return history.map((line) => ({ ...line, key: 'hard' }));
}

export function operationsOf(history: Iterable<HistoryLine>) {
  const operations = new Operations();
  let line = 0;
  for (const event of history) operations.add(event, ++line);
  return operations.end();
}

/**
 * Tries every order of one key's operations, straight from the lines. If `trusted` lists the lines that invoke some
 * operations, then the others are doubted: each may also be left out.
 */
export function bruteForce(history: readonly HistoryLine[], trusted?: readonly number[]) {
  const calls = history.flatMap((call, start) => {
    if (call.type !== 'invoke') return [];
    const end = history.findIndex(({ process }, line) => line > start && process === call.process);
    const { type = 'info', error, value } = history[end] ?? {};
    if (type === 'fail' ? error !== 'mismatch' : type === 'info' && call.f === 'read') return [];
    const isNeeded = type !== 'info' && (trusted?.includes(start + 1) ?? true);
    return [{ ...call, type, isNeeded, start, end: type === 'info' ? Infinity : end, result: value }];
  });
  const canFinish = (held: unknown, left: typeof calls): boolean =>
    left.every(({ isNeeded }) => !isNeeded) ||
    left.some((call) => {
      if (left.some(({ isNeeded, end }) => isNeeded && end < call.start)) return false;
      const rest = left.filter((other) => other !== call && other.end > call.start);
      if (call.f === 'read') return same(held, call.result) && canFinish(held, rest);
      if (call.f !== 'cas') {
        return canFinish(call.f === 'write' ? call.value : appended(held, call.value), rest);
      }
      const [expected, next] = call.value as unknown[];
      if (call.type === 'fail') return !same(held, expected) && canFinish(held, rest);
      return same(held, expected) && canFinish(next, rest);
    });
  return canFinish(null, calls);
}
