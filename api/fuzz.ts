import { Fuzzing } from '../campaign/fuzzing.ts';
import type { Campaign } from '../campaign/fuzzing.ts';
import { chooseWorkloads, clientProblemOf } from '../campaign/workloads.ts';
import { tcpCodec } from '../codecs/tcp/index.ts';
import type { STRATEGIES } from '../fuzzer/conan.ts';
import { Generator } from '../fuzzer/generator.ts';
import { Random } from '../fuzzer/random.ts';
import { InputError } from '../model/errors.ts';
import { isClientOperation, USUAL_FAULTS } from '../model/sequence.ts';
import type { FaultKind, FaultModel } from '../model/sequence.ts';
import type { FuzzResult } from '../report/events.ts';
import type { ClusterOptions } from './options.ts';
import { launch, prepare, randomSeed } from './prepare.ts';

const DEFAULT_BUDGET_MS = 10 * 60_000;

export interface FuzzOptions extends ClusterOptions {
  /** With neither a budget nor a number of rounds, the budget is ten minutes. */
  readonly budgetMs?: number;
  readonly rounds?: number;
  /** For shrinking and replaying the findings after the search: half the budget unless given, or else five minutes. */
  readonly shrinkBudgetMs?: number;
  /** Fixes the generator. */
  readonly seed?: number;
  readonly strategy?: (typeof STRATEGIES)[number];
  /** All of them unless given. */
  readonly workload?: string;
  /** The strongest model allowed; `forged` unless given. */
  readonly faultModel?: FaultModel;
  /** The faults to draw from. Unless given: all but memory and disk loads, client operations, and rewrites other than of the term. */
  readonly only?: readonly FaultKind[];
  readonly stopOnFinding?: boolean;
}

/** Searches for fault sequences that break the cluster. */
export async function fuzz(options: FuzzOptions): Promise<FuzzResult> {
  const {
    seed = randomSeed(),
    faultModel = 'forged',
    only = USUAL_FAULTS,
    stopOnFinding = false,
    onEvent,
  } = options;
  const prepared = await prepare(options);
  const { cluster, origin } = prepared;
  const { members, timeouts, target } = cluster;
  const workloads = chooseWorkloads(cluster, options.workload);
  const lacking = clientProblemOf(cluster);
  const operation = only.find((kind) => isClientOperation({ kind }));
  if (operation && lacking) throw new InputError(`${operation} needs a client, and ${lacking}`);
  const space = {
    nodes: members.map(({ name }) => name),
    isBlind: target.codec === tcpCodec,
    seesRequests: options.proxyClients,
    timeouts,
    transport: target.codec,
    strongestModel: faultModel,
    faults: only,
  };
  const generator = new Generator(space, new Random(seed));
  if (!generator.isUsable) {
    throw new InputError(
      `the fault model ${faultModel} allows none of the faults: ${only.join(', ')} (with the ${target.codec.name} codec)`,
    );
  }

  const budgetMs = options.budgetMs ?? (options.rounds === undefined ? DEFAULT_BUDGET_MS : Infinity);
  const campaign: Campaign = {
    generator,
    seed,
    workloads,
    rounds: options.rounds ?? Infinity,
    budgetMs,
    shrinkBudgetMs: options.shrinkBudgetMs ?? (budgetMs === Infinity ? DEFAULT_BUDGET_MS : budgetMs) / 2,
    stopOnFinding,
    origin,
    onRound: (line) => onEvent?.({ kind: 'round', ...line }),
    onTrial: (line) => onEvent?.({ kind: 'trial', ...line }),
  };
  const result = await launch(prepared, { seed }, async (harness, folder) => ({
    ...(await new Fuzzing(harness, campaign, folder).run()),
    out: folder.path,
  }));
  onEvent?.({ kind: 'campaign', ...result });
  return result;
}
