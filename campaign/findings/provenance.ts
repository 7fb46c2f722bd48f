import type { Logger } from 'pino';
import type { CarriedCluster, Program } from '../../model/records/carried-cluster.ts';
import { instancesOf, type Cluster } from '../../deployment/deployment.ts';
import type { Project } from '../../compose/project.ts';
import { differencesOf } from '../../compose/carried/differences.ts';
import { pack, type Packed } from '../../compose/carried/pack.ts';
import { loadFrom, type ProjectSource, type SavedCluster } from '../../compose/carried/source.ts';
import type { Runtime } from '../../runtime/runtime.ts';
import { ScratchFolder } from '../../runtime/host/scratch-folder.ts';
import { hasOwnFiles, reopenCarriedFiles, reopenOwnFiles } from '../../compose/carried/reopen.ts';
import { serviceNamesOf } from '../../deployment/service.ts';

/** Where a run's project comes from: what its findings carry, and how it differs from the one that is replayed. */
export class Provenance {
  readonly #packed: Packed;
  readonly #reported = new Set<string>();
  #programs: readonly Program[] = [];
  #hasStarted = false;

  private constructor(
    readonly project: Project,
    private readonly source: ProjectSource,
    private readonly runtime: Runtime,
    private readonly saved?: SavedCluster,
    private readonly scratch?: ScratchFolder,
  ) {
    this.#packed = pack(project, source);
  }

  /** `named` is set if the user gave the Compose files, in place of the saved ones. */
  static async open(
    composeFiles: readonly string[],
    runtime: Runtime,
    saved?: SavedCluster,
    named?: readonly string[],
  ): Promise<Provenance> {
    // The user's files serve while they are there, so that a regression test follows the project.
    const scratch = saved && !named && !hasOwnFiles(saved) ? new ScratchFolder(saved.file) : undefined;
    try {
      let source: ProjectSource = { composeFiles, variables: {}, secrets: [] };
      if (saved && scratch) source = reopenCarriedFiles(saved, scratch.path);
      else if (saved) source = reopenOwnFiles(saved, composeFiles);
      return new Provenance(await loadFrom(source, runtime.composeConfig), source, runtime, saved, scratch);
    } catch (error) {
      scratch?.remove();
      throw error;
    }
  }

  get cluster(): CarriedCluster {
    return { ...this.#packed.cluster, programs: this.#programs };
  }

  get attachments(): Packed['attachments'] {
    return this.#packed.attachments;
  }

  get mask(): (text: string) => string {
    return this.#packed.secrets.mask;
  }

  /** Records which programs or images the cluster runs. */
  async identify(cluster: Cluster): Promise<void> {
    const instances = instancesOf(cluster);
    const names = instances.map((instance) => this.runtime.programOf(instance, cluster));
    this.#programs = await Promise.all(
      [...new Set(names)].map(async (name) => ({
        name,
        id: await this.runtime.idOfProgram(name),
        services: serviceNamesOf(instances.filter((_, index) => names[index] === name)),
      })),
    );
  }

  /** An image that had to be pulled has its id only after the first start. */
  async complete(cluster: Cluster, logger: Logger): Promise<void> {
    if (this.#hasStarted || this.#programs.every(({ id }) => id !== undefined)) return;
    this.#hasStarted = true;
    await this.identify(cluster);
    this.#warnOfDifferences(logger);
  }

  /** Says which files and variables a replay runs with. */
  explain(logger: Logger): void {
    const { saved, source } = this;
    if (!saved) return;
    const own = (source.unpacked ? saved : source).composeFiles.join(', ');
    logger.info(
      source.unpacked
        ? `running the cluster that ${saved.file} carries${own && `, since it is not at ${own}`}; --compose runs yours`
        : `running ${own} as it is now`,
    );
    const recorded = Object.entries(this.cluster.variables)
      .filter(([name]) => name in source.variables && !source.unpacked?.fixed.includes(name))
      .map(([name, value]) => `${name}=${value}`);
    if (recorded.length > 0) logger.info(`as recorded, unless you set them: ${recorded.join(', ')}`);
    this.#warnOfDifferences(logger);
  }

  /** Removes the copy of a carried cluster's files. */
  close(): void {
    this.scratch?.remove();
  }

  #warnOfDifferences(logger: Logger): void {
    if (!this.saved) return;
    const differences = differencesOf(this.saved.cluster, this.cluster);
    const unreported = differences.filter((line) => !this.#reported.has(line));
    for (const line of unreported) this.#reported.add(line);
    if (unreported.length === 0) return;
    logger.warn(`the cluster differs from the one in ${this.saved.file}:\n  ${unreported.join('\n  ')}`);
  }
}
