/**
 * A correct store under the real workloads, with a clock of its own. Requests overlap at random, and one may be
 * refused, or time out and then take effect late or never. So every history that it gives is legal.
 */
import { vi } from 'vitest';
import { Random } from '../../model/random.ts';
import { NO_SUCH_LEASE } from '../../workloads/lease/operations.ts';

const PREFIX = 'data/';
const PROCESSES = 6;
const REQUEST_MS = 300;

class Store {
  readonly values = {};
  readonly #changes = [];
  readonly #leases = new Map();
  #revision = 1;
  #compactedTo = 0;

  constructor(private readonly random: Random) {}

  /** Returns what the completion adds to the operation. */
  apply(operation, nowMs: number) {
    const outcome = this.#outcomeOf(operation, nowMs);
    const hasRevision = ['read', 'write', 'cas', 'txn', 'erase'].includes(operation.f);
    return hasRevision ? { ...outcome, revision: this.#revision } : outcome;
  }

  #outcomeOf({ f, key, value, level }, nowMs: number) {
    for (const [leased, { untilMs }] of this.#leases) if (untilMs <= nowMs) this.#leases.delete(leased);
    if (f === 'read') return { value: level ? this.#anyPastValue(key) : (this.values[key] ?? null) };
    if (f === 'cas' && (this.values[key] ?? null) !== value[0]) return { type: 'fail', error: 'mismatch' };
    if (f === 'cas' || f === 'write') this.#write({ [key]: f === 'cas' ? value[1] : value });
    if (f === 'txn') {
      const read = Object.fromEntries(
        Object.keys(value.read).map((each) => [each, this.values[each] ?? null]),
      );
      return { value: { read, write: value.write, revision: this.#write(value.write) } };
    }
    if (f === 'erase') return { value: this.#erase(key) };
    if (f === 'compact') this.#compactedTo = Math.max(this.#compactedTo, value ?? this.#revision);
    if (f === 'watch') {
      const others = value.others?.slice(0, 3).map((other) => this.#watch(other));
      return { value: { ...this.#watch(value), others } };
    }
    if (f === 'renew' && !this.#leases.has(key)) return { type: 'fail', error: NO_SUCH_LEASE };
    if (f === 'grant' || f === 'renew') {
      this.#leases.set(key, { untilMs: nowMs + value.ttlMs });
      return { value: { id: key, ttlMs: value.ttlMs } };
    }
    if (f === 'leased') return { value: [...this.#leases.keys()].map((each) => each.slice(key.length)) };
    return {};
  }

  #write(values: object) {
    if (Object.keys(values).length > 0) this.#revision++;
    Object.assign(this.values, values);
    for (const [key, value] of Object.entries(values)) {
      this.#changes.push({ revision: this.#revision, key, value });
    }
    return this.#revision;
  }

  #erase(range: string) {
    const isInRange = (key) => (range.endsWith('/') ? key.startsWith(range) : key === range);
    const keys = Object.keys(this.values).filter(isInRange);
    this.#write(Object.fromEntries(keys.map((key) => [key, null])));
    for (const key of keys) delete this.values[key];
    return keys;
  }

  #anyPastValue(key: string) {
    return this.random.pick([
      null,
      ...this.#changes.filter((each) => each.key === key).map(({ value }) => value),
    ]);
  }

  #watch(watch) {
    if (watch.from < this.#compactedTo) return { ...watch, compactedTo: this.#compactedTo };
    const last = this.#revision - this.random.integer(0, 3);
    const changes = this.#changes.filter(({ revision }) => revision >= watch.from && revision <= last);
    return { ...watch, changes, bookmarks: [{ revision: last, after: changes.length }] };
  }
}

export function simulate(createWorkload, seed: number, steps = 1500) {
  const random = new Random(seed);
  const store = new Store(random);
  const workload = createWorkload(PREFIX, random, REQUEST_MS);
  const history = [];
  const open = [];
  const late = [];
  let processes = 0;
  let ms = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => ms);

  const end = (call, outcome) => {
    const event = { ...call.operation, process: call.process, type: 'ok', ...outcome, ms };
    history.push(event);
    open.splice(open.indexOf(call), 1);
    workload.ended?.(event);
  };
  for (let step = 0; step < steps; step++) {
    ms += random.chance(0.003) ? random.integer(100, 1200) : random.integer(0, 3);
    const call = open[random.integer(0, PROCESSES - 1)];
    if (late.length > 0 && random.chance(0.02)) {
      store.apply(late.shift(), ms);
    } else if (!call) {
      const operation = workload.nextLong && random.chance(0.1) ? workload.nextLong() : workload.next();
      open.push({ operation, process: processes });
      history.push({ ...operation, process: processes++, type: 'invoke', ms });
    } else if (random.chance(0.05)) {
      if (!call.outcome && random.chance(0.5)) late.push(call.operation);
      end(call, { type: 'info', error: 'timed out' });
    } else if (call.outcome) {
      end(call, call.outcome);
    } else if (random.chance(0.04)) {
      end(call, { type: 'fail', error: 'refused' });
    } else {
      call.outcome = store.apply(call.operation, ms);
    }
  }
  clock.mockRestore();
  const replicas = [{ node: 'n1', values: store.values }];
  return { history, recovery: { committed: true, waitedMs: 0, replicas } };
}
