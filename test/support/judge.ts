import { judge as judgeWith } from '../../checker/judge.ts';
import { BUILT_IN_WORKLOADS } from '../../workloads/workload-set.ts';

/** The judge, handed the built-in workloads' checks as in a round. */
export function judge(observations) {
  return judgeWith(observations, BUILT_IN_WORKLOADS.checksFor(observations.history));
}

/** What one check of a built-in workload says. */
export function runCheck(name: string, observations, limits = {}) {
  return BUILT_IN_WORKLOADS.checksFor(observations.history).checks[name](observations, limits);
}
