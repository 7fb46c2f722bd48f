import assert from 'node:assert';
import { Random } from '../../model/random.ts';
import { MIX_SIGN } from '../../workloads/names.ts';
import type { Target } from '../../targets/target.ts';
import type { OperationGenerator } from '../../workloads/workload.ts';
import { WORKLOAD_PREFIX } from './prober.ts';
import type { Work } from '../protocol.ts';

/** The workloads that run at once under one name. Each has keys of its own, so that no check sees another's values. */
export function createMix(
  { workloads, whyClientLacks }: Target,
  { workload, seed }: Work,
  requestMs: number,
): OperationGenerator[] {
  const names = workload in workloads ? [workload] : workload.split(MIX_SIGN);
  const random = new Random(seed);
  const has = (method: string): boolean => whyClientLacks?.(method) === undefined;
  return names.map((name) => {
    const create = workloads[name]?.generator;
    assert(create, `there is no workload ${name}`);
    return create(names.length > 1 ? `${WORKLOAD_PREFIX}${name}/` : WORKLOAD_PREFIX, random, requestMs, has);
  });
}
