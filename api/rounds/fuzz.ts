import { Fuzzing, type Campaign } from '../../campaign/fuzz/fuzzing.ts';
import { expectedRolesOf } from '../../campaign/roles.ts';
import { SETTINGS_FILE } from '../../campaign/store/run-folder.ts';
import { NEW_CAMPAIGN, reopenCampaign } from '../../campaign/store/saved-campaign.ts';
import { vocabularyOf } from '../../campaign/vocabulary.ts';
import { chooseWorkloads, clientProblemOf, isMixable } from '../../campaign/workloads.ts';
import type { Cluster } from '../../deployment/deployment.ts';
import { relaunched } from '../../deployment/relaunch.ts';
import type { Member } from '../../deployment/service.ts';
import { needsClient, type FaultDescriptor } from '../../faults/descriptor.ts';
import { defaultKinds, descriptorOf, drawableKinds } from '../../faults/index.ts';
import { FEWEST_VOTERS, removeMember } from '../../faults/kinds/operator.ts';
import { Generator } from '../../fuzzer/generator.ts';
import { RoleSurvey } from '../../fuzzer/role-survey.ts';
import { findName, unknownName } from '../../model/parsing/names.ts';
import { Random } from '../../model/random.ts';
import { createSearch } from '../../fuzzer/strategies/index.ts';
import { STRATEGIES, type RoleSource } from '../../model/records/campaign.ts';
import { attempt, InputError } from '../../model/errors.ts';
import type { FaultModel } from '../../model/sequence/sequence.ts';
import { visibilityOf } from '../../protocols/roles.ts';
import type { FuzzResult } from '../../report/events.ts';
import { faultsOf } from '../../targets/target.ts';
import { settingsOf, withSavedSettings, type FuzzOptions } from './fuzz-options.ts';
import { prepare, randomSeed } from '../prepare.ts';
import { withRunner } from './runners.ts';

const DEFAULT_BUDGET_MS = 10 * 60_000;

/** Searches for fault sequences that break the cluster. */
export function fuzz(options: FuzzOptions): Promise<FuzzResult> {
  return fuzzWith(createSearch, options);
}

/** `bench/search` brings searches of its own. */
export async function fuzzWith(makeSearch: typeof createSearch, given: FuzzOptions): Promise<FuzzResult> {
  const options = withSavedSettings(given);
  const { seed = randomSeed(), strategy = STRATEGIES[0] } = options;
  const { resume, out, onEvent } = options;
  const prepared = { ...(await prepare(resume ? { ...options, out: undefined } : options)), options };
  const { cluster, origin } = prepared;
  const descriptors = faultsOf(cluster.target);
  const only = options.only?.map((typed) => drawableNamed(typed, descriptors));
  const { faultModel = usualModelOf(only ?? [], descriptors) } = options;
  const past = resume && out !== undefined ? await reopenCampaign(out, vocabularyOf(cluster)) : NEW_CAMPAIGN;
  const workloads = chooseWorkloads(cluster, options.workload);
  // A resumed campaign must not draw again what it began with.
  const random = new Random(seed + past.rounds.length * 0x9e37_79b9);
  const settled = { ...options, seed, strategy, only, faultModel };
  const roles = expectedRolesOf(cluster);
  // What not even the most telling source would allow is refused before a cluster starts.
  const atBest = visibilityOf(cluster.target.codec) === 'perhaps' ? 'wire' : 'members';
  const generator = generatorFor(cluster, settled, random, roles === 'unknown' ? atBest : roles);
  const motifOptions = {
    workloads,
    mixable: workloads.filter((name) => isMixable(name, cluster)),
    hasClients: clientProblemOf(cluster) === undefined,
    fixedTimerMs: cluster.target.fixedTimerMs,
  };
  const search =
    roles === 'unknown'
      ? new RoleSurvey((found) =>
          makeSearch(strategy, generatorFor(cluster, settled, random, found), motifOptions),
        )
      : makeSearch(strategy, generator, motifOptions);

  const { rounds = Infinity, budgetMs = rounds === Infinity ? DEFAULT_BUDGET_MS : Infinity } = options;
  const last = past.rounds.at(-1)?.line;
  if (last && (last.round >= rounds || last.elapsedMs >= budgetMs)) {
    options.logger?.warn('the campaign has used up its limit; a larger --budget or --rounds lets it go on');
  }
  const campaign: Campaign = {
    generator,
    search,
    past,
    seed,
    workloads,
    rounds,
    budgetMs,
    shrinkBudgetMs: options.shrinkBudgetMs ?? (budgetMs === Infinity ? DEFAULT_BUDGET_MS : budgetMs) / 2,
    stopOnFinding: options.stopOnFinding ?? false,
    origin,
    onRound: (line) => onEvent?.({ kind: 'round', ...line }),
    onTrial: (line) => onEvent?.({ kind: 'trial', ...line }),
  };
  const result = await withRunner(prepared, settled, async (runner, folder) => {
    const settings = settingsOf(settled, origin, folder.path);
    folder.write(SETTINGS_FILE, `${JSON.stringify(settings, null, 2)}\n`);
    return { ...(await new Fuzzing(runner, campaign, folder).run()), out: folder.path };
  });
  onEvent?.({ kind: 'campaign', ...result });
  return result;
}

function drawableNamed(typed: string, descriptors: readonly FaultDescriptor[]): string {
  const known = drawableKinds(descriptors);
  const kind = findName(typed, known);
  if (kind === undefined) throw new InputError(`--only: ${unknownName('fault', typed, known)}`);
  const fault = descriptorOf(kind, descriptors);
  const problem = needsClient(fault) ? fault.misfit?.({ kind: 'after', ms: 0 }) : undefined;
  if (problem !== undefined) throw new InputError(`--only: ${problem}`);
  return kind;
}

/** Raft promises nothing about forged messages or damaged data, so they are drawn only for those who ask for them. */
function usualModelOf(only: readonly string[], descriptors: readonly FaultDescriptor[]): FaultModel {
  const named = only.map((kind) => descriptorOf(kind, descriptors).model);
  return (['forged', 'damage'] as const).find((model) => named.includes(model)) ?? 'protocol';
}

/** A smaller cluster would refuse the removal, and a member that cannot be started to join would end its round in an error. */
function canReplaceMembers(cluster: Cluster): boolean {
  const canJoin = (member: Member): unknown => attempt(() => relaunched(member, { joining: {} }, cluster));
  return cluster.members.length > FEWEST_VOTERS && cluster.members.every(canJoin);
}

function generatorFor(
  cluster: Cluster,
  options: FuzzOptions & { faultModel: FaultModel },
  random: Random,
  roles: RoleSource,
): Generator {
  const { members, timeouts, target } = cluster;
  const descriptors = faultsOf(target);
  const lacking = clientProblemOf(cluster);
  const usable = descriptors.filter(
    (descriptor) =>
      !(lacking && needsClient(descriptor)) &&
      (descriptor.kind !== removeMember.kind || canReplaceMembers(cluster)),
  );
  const { faultModel, only = defaultKinds(usable) } = options;
  const operation = only.find((kind) => needsClient(descriptorOf(kind, descriptors)));
  if (operation && lacking) throw new InputError(`${operation} needs a client, and ${lacking}`);
  const space = {
    nodes: members.map(({ name }) => name),
    isBlind: roles !== 'wire',
    lacksRoles: roles === 'none',
    seesRequests: options.proxyClients,
    timeouts,
    transport: target.codec,
    strongestModel: faultModel,
    descriptors,
    faults: only,
  };
  const generator = new Generator(space, random);
  if (!generator.isUsable) {
    throw new InputError(
      `the fault model ${faultModel} allows none of the faults: ${only.join(', ')} (with the ${target.codec.name} codec)`,
    );
  }
  return generator;
}
