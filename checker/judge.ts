import { z } from 'zod';
import { messageOf } from '../model/errors.ts';
import { validate } from '../model/parsing/validate.ts';
import { ORACLES, type Finding } from '../model/records/finding.ts';
import type { Observations } from '../model/records/observations.ts';
import { checkInvariants } from './invariants.ts';
import type { Check, Doubt, Limits, Violation } from './oracle.ts';
import { checkCrashes, checkOutput } from './output.ts';
import { LIVENESS_CHECKS } from './recovery/liveness.ts';
import { checkFingerprintsAgree, checkReplicasAgree } from './recovery/replicas.ts';
import { checkStepsWereDone } from './tested/steps.ts';
import { checkTrafficWasRead } from './tested/traffic.ts';
import { checkWorkloadWorked } from './tested/workload.ts';

/** By name. */
type Checks = Readonly<Record<string, Check>>;

/** What the judge is handed, since only the workloads know what their operations mean. */
export interface WorkloadChecks {
  readonly checks: Checks;
  /** The `f`s that only move the log along. */
  readonly chores: readonly string[];
}

const resultsSchema = z.array(
  z.union(
    [
      z.object({
        oracle: z.enum(ORACLES),
        check: z.string(),
        summary: z.string(),
        evidence: z.record(z.string(), z.unknown()),
      }),
      z.object({ reason: z.string() }),
    ],
    'expected { oracle, check, summary, evidence } or { reason }',
  ),
);

export interface Judgement {
  readonly findings: readonly Finding[];
  /** Why some checks could not decide. */
  readonly doubts: readonly string[];
}

/** The one judge of rounds, `up` and `check`. A check passes where the observations hold nothing that it reads. */
export function judge(observations: Observations, workloads: WorkloadChecks, limits: Limits = {}): Judgement {
  const run = (checks: Checks): (Violation | Doubt)[] => runChecks(checks, observations, limits);
  const results = [
    ...run({ crashes: checkCrashes, output: checkOutput, invariants: checkInvariants }),
    ...run(workloads.checks),
    ...run({ 'replicas agree': checkReplicasAgree, 'fingerprints agree': checkFingerprintsAgree }),
    ...checkLiveness(observations).map((result) => excuse(result, observations)),
    // These never fail a round. They keep one that did not test what it was asked to from passing.
    ...run({
      traffic: checkTrafficWasRead,
      workload: (seen) => checkWorkloadWorked(seen, workloads.chores),
      steps: checkStepsWereDone,
    }),
  ];
  return {
    findings: results
      .filter((result) => 'oracle' in result)
      .map(({ evidence, ...violation }) => ({ ...violation, model: observations.model, evidence })),
    doubts: results.filter((result) => 'reason' in result).map(({ reason }) => reason),
  };
}

export function missedDeadline(observations: Observations): boolean {
  return checkLiveness(observations).some((result) => 'oracle' in result);
}

function checkLiveness(observations: Observations): (Violation | Doubt)[] {
  // A crash explains any stall that follows it, and one defect should be one finding.
  return observations.crashes.length > 0 ? [] : runChecks(LIVENESS_CHECKS, observations, {});
}

function runChecks(checks: Checks, observations: Observations, limits: Limits): (Violation | Doubt)[] {
  return Object.entries(checks).flatMap(([name, check]) => {
    try {
      // A plug-in's check may return anything, and its evidence must be fit to save.
      const results = check(observations, limits);
      JSON.stringify(results);
      return validate(resultsSchema, results, (_, cause) => new Error(`its result: ${cause}`));
    } catch (error) {
      return [{ reason: `the check "${name}" could not be run: ${messageOf(error)}` }];
    }
  });
}

/** Turns a missed deadline into a doubt where something other than the cluster may be to blame. */
function excuse(result: Violation | Doubt, { recovery, hadFaults }: Observations): Violation | Doubt {
  if ('reason' in result) return result;
  const { oracle, check, summary } = result;
  if (recovery?.starvation !== undefined) return { reason: `${summary}, but ${recovery.starvation}` };
  // An undisturbed cluster that does not serve is likelier to be set up so, as with a quota or a password.
  if (hadFaults !== false || (oracle !== 'out-of-service' && check !== 'no-leader')) return result;
  const error =
    recovery?.readBack?.error ?? recovery?.replicas.find((replica) => replica.error !== undefined)?.error;
  return {
    reason: `with no fault applied, ${summary}${error === undefined ? '' : `; our client got: ${error}`}`,
  };
}
