/** What every command that starts a cluster does first. Input is checked here, before any round starts. */
import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { checkBeforeSurvey, vocabularyOf } from '../campaign/vocabulary.ts';
import type { RunSettings } from '../campaign/findings/finding-file.ts';
import { Harness, type HarnessOptions } from '../campaign/round/harness.ts';
import { maskedError, withMaskedPatterns } from '../campaign/round/masking.ts';
import { checkUnused, RunFolder } from '../campaign/store/run-folder.ts';
import { MAX_SEED } from '../model/random.ts';
import { checkCopyable } from '../runtime/data/bind-copies.ts';
import { Provenance } from '../campaign/findings/provenance.ts';
import { chooseRuntime } from '../runtime/choose-runtime.ts';
import { checkNemesisChoice } from '../runtime/nemeses/runtime-nemesis.ts';
import { checkLaunches } from '../runtime/nemeses/relaunch.ts';
import { withProxiedClients } from '../runtime/network/client-ports.ts';
import { describeFound } from '../deployment/detection/describe-found.ts';
import type { Recognition } from '../deployment/detection/recognition.ts';
import { detectCluster } from '../deployment/detection/detect.ts';
import type { Cluster, Deployment } from '../deployment/deployment.ts';
import { canShortenTimeouts, shortenTimeouts } from '../deployment/shorten-timeouts.ts';
import { checkFitsInMemory } from '../runtime/data/in-memory.ts';
import type { Runtime } from '../runtime/runtime.ts';
import { formatDuration } from '../model/parsing/duration.ts';
import { InputError } from '../model/errors.ts';
import { readReplaySettings, readSequence } from '../sequences/sequence-file.ts';
import type { Sequence } from '../model/sequence/sequence.ts';
import type { YamlFile } from '../model/parsing/yaml-file.ts';
import type { LiveStatus } from '../report/text/live.ts';
import { withLibraryLogPoints } from '../targets/common/hashicorp-raft.ts';
import { faultsOf } from '../targets/target.ts';
import { dataFor, findLive, withData } from './live/from-live.ts';
import { withDefaults, type ClusterOptions, type PrepareOptions } from './options.ts';
import { reportUnasked } from './offline/report.ts';
import { describeProject } from '../compose/describe/project.ts';
import { survey } from '../runtime/survey/index.ts';

const USUAL_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yaml', 'docker-compose.yml'];

export interface Prepared {
  readonly options: ClusterOptions;
  readonly cluster: Cluster;
  readonly runtime: Runtime;
  readonly origin: RunSettings;
  readonly provenance: Provenance;
  /** Empty without a file. */
  readonly sequence: Sequence;
  /** The `up` whose data is still to be copied. */
  readonly live?: LiveStatus;
}

export async function prepare(given: PrepareOptions, faults?: YamlFile): Promise<Prepared> {
  if (faults) readReplaySettings(faults);
  const { options, live } = await findLive(given);
  if (options.out !== undefined) checkUnused(options.out);
  const named = options.compose?.length ? options.compose : undefined;
  const composeFiles = named ?? options.saved?.composeFiles ?? usualComposeFiles();
  const runtime = await chooseRuntime(options.runtime);
  checkNemesisChoice(options.systemFaults ?? 'auto', runtime.name);
  const provenance = await Provenance.open(composeFiles, runtime, options.saved, named);
  try {
    const deployment = describeProject(provenance.project);
    const { cluster, sequence, proxyClients } = await findCluster(deployment, runtime, options, faults);
    await provenance.identify(cluster);
    const { inMemory, systemFaults } = options;
    const flags = { runtime: runtime.name, fast: cluster.isFast, inMemory, systemFaults, proxyClients };
    const data = dataFor(cluster, options, live);
    const descriptors = faultsOf(cluster.target);
    const origin = { composeFiles, ...flags, data, carried: provenance, descriptors };
    return { options, cluster, runtime, origin, provenance, sequence, live };
  } catch (error) {
    provenance.close();
    throw maskedError(error, provenance.mask);
  }
}

async function findCluster(
  deployment: Deployment,
  runtime: Runtime,
  options: PrepareOptions,
  faults?: YamlFile,
): Promise<{ cluster: Cluster; sequence: Sequence; proxyClients: boolean }> {
  const written = await detectOrSurvey(deployment, runtime, options, faults);
  const { fast = options.prefersFast && canShortenTimeouts(written) } = options;
  const detected = fast ? shortenTimeouts(written) : written;
  const sequence = faults ? readSequence(faults, vocabularyOf(detected)) : [];
  const proxyClients = options.proxyClients === true || sequence.some(({ when }) => when.kind === 'request');
  const cluster = proxyClients ? withProxiedClients(detected) : detected;
  checkCopyable(deployment);
  if (options.inMemory) checkFitsInMemory(deployment);
  runtime.check(cluster);
  await checkLaunches(sequence, runtime);
  return { cluster, sequence, proxyClients };
}

async function detectOrSurvey(
  deployment: Deployment,
  runtime: Runtime,
  options: ClusterOptions,
  faults?: YamlFile,
): Promise<Cluster> {
  const { logger, signal } = withDefaults(options);
  let seen: readonly Recognition[] = [];
  const cluster = await detectCluster(deployment, async (candidates) => {
    const { targets, codecs, fallback } = candidates;
    const unknown = codecs.map((codec) => withLibraryLogPoints({ ...fallback, codec }));
    if (faults) checkBeforeSurvey(faults, deployment, { ...candidates, targets: [...targets, ...unknown] });
    return (seen = await survey(deployment, candidates, runtime, { logger, signal }));
  });
  if (seen.length > 0) logger.info(describeFound(cluster));
  return cluster;
}

/** Makes the run folder, says what is about to run, and lends the folder to `use`. */
export async function withFolder<Result>(
  { options, cluster, runtime, provenance }: Prepared,
  seed: number | undefined,
  use: (folder: RunFolder) => Promise<Result>,
): Promise<Result> {
  const { logger } = withDefaults(options);
  const folder = new RunFolder(options.out ?? newFolderName());
  options.onEvent?.({
    kind: 'start',
    runtime: runtime.name,
    system: cluster.target.name,
    members: cluster.members.map(({ name }) => name),
    out: folder.path,
    seed,
  });
  provenance.explain(logger);
  if (cluster.isFast) {
    const hint = options.fast ? '' : '; --no-fast keeps the timers as written';
    logger.info(`fast: the election timeout is ${formatDuration(cluster.timeouts.electionMs)}${hint}`);
  }
  try {
    const result = await use(folder);
    await reportUnasked(folder.path, result, logger);
    return result;
  } catch (error) {
    throw maskedError(error, provenance.mask);
  } finally {
    folder.close();
    provenance.close();
  }
}

/** Lends `use` a run folder and a harness. */
export function launch<Result>(
  prepared: Prepared,
  { seed, purpose = 'rounds' }: { seed?: number; purpose?: HarnessOptions['purpose'] },
  use: (harness: Harness, folder: RunFolder) => Promise<Result>,
): Promise<Result> {
  const { options, cluster, runtime, provenance, origin, live } = prepared;
  const { logger, signal } = withDefaults(options);
  return withFolder(prepared, seed, async (folder) => {
    const data = origin.data && resolve(folder.path, origin.data);
    const started = data ? await withData(cluster, data, options, live) : cluster;
    const settings = {
      cluster: withMaskedPatterns(started, provenance.mask),
      runtime,
      out: resolve(folder.path),
      purpose,
      withPayloads: options.payloads ?? false,
      isInMemory: options.inMemory,
      systemFaults: options.systemFaults ?? 'auto',
      mask: provenance.mask,
      onStarted: () => provenance.complete(cluster, logger),
      logger,
      signal,
    };
    return Harness.with(settings, (harness) => use(harness, folder));
  });
}

export function randomSeed(): number {
  return randomInt(MAX_SEED + 1);
}

function usualComposeFiles(): string[] {
  const name = USUAL_NAMES.find((candidate) => existsSync(candidate));
  if (name === undefined) {
    throw new InputError('there is no compose.yaml here; name the Compose file with --compose FILE');
  }
  const overrides = ['yaml', 'yml'].map((ending) => name.replace(/\w+$/, `override.${ending}`));
  return [name, ...overrides.filter((path) => existsSync(path))];
}

/** Sorted by time, and different for runs that start in the same second. */
export function newFolderName(): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]|\..*/g, '')
    .replace('T', '-');
  return join('conan-runs', `${time}-${randomInt(0x1000, 0x10000).toString(16)}`);
}
