import type { Logger } from 'pino';
import type { CarriedCluster, Program } from '../../model/records/carried-cluster.ts';
import type { RuntimeName } from '../../model/cluster.ts';
import type { Cluster } from '../cluster/detect.ts';
import type { Project } from '../project.ts';
import { differencesOf } from './differences.ts';
import { pack } from './pack.ts';
import type { Packed } from './pack.ts';
import { programsOf } from './programs.ts';
import { reopen } from './reopen.ts';
import { loadAt } from './site.ts';
import type { SavedCluster, Site } from './site.ts';

/** Where a run's project comes from: what its findings carry, and how it differs from the one that is replayed. */
export class Provenance {
  readonly #packed: Packed;
  readonly #said = new Set<string>();
  #programs: readonly Program[] = [];
  #hasStarted = false;

  private constructor(
    readonly project: Project,
    private readonly site: Site,
    private readonly runtime: RuntimeName,
    private readonly saved?: SavedCluster,
  ) {
    this.#packed = pack(project, site);
  }

  /** `named` are the Compose files that the user gave in place of the saved ones. */
  static async open(
    composeFiles: readonly string[],
    runtime: RuntimeName,
    saved?: SavedCluster,
    named?: readonly string[],
  ): Promise<Provenance> {
    const site = saved ? reopen(saved, named) : { composeFiles, variables: {}, secrets: [] };
    try {
      return new Provenance(await loadAt(site, runtime), site, runtime, saved);
    } catch (error) {
      site.unpacked?.remove();
      throw error;
    }
  }

  get cluster(): CarriedCluster {
    return { ...this.#packed.cluster, programs: this.#programs };
  }

  get beside(): Packed['beside'] {
    return this.#packed.beside;
  }

  get mask(): (text: string) => string {
    return this.#packed.secrets.mask;
  }

  async identify(cluster: Cluster): Promise<void> {
    this.#programs = await programsOf(cluster, this.runtime);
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
    const { saved, site } = this;
    if (!saved) return;
    const own = (site.unpacked ? saved : site).composeFiles.join(', ');
    logger.info(
      site.unpacked
        ? `running the cluster that ${saved.file} carries${own && `, since it is not at ${own}`}; --compose runs yours`
        : `running ${own} as it is now`,
    );
    const recorded = Object.entries(this.cluster.variables)
      .filter(([name]) => name in site.variables && !site.unpacked?.fixed.includes(name))
      .map(([name, value]) => `${name}=${value}`);
    if (recorded.length > 0) logger.info(`as recorded, unless you set them: ${recorded.join(', ')}`);
    this.#warnOfDifferences(logger);
  }

  /** Removes the copy of a carried cluster's files. */
  close(): void {
    this.site.unpacked?.remove();
  }

  #warnOfDifferences(logger: Logger): void {
    if (!this.saved) return;
    const news = differencesOf(this.saved.cluster, this.cluster).filter((line) => !this.#said.has(line));
    for (const line of news) this.#said.add(line);
    if (news.length === 0) return;
    logger.warn(`the cluster differs from the one in ${this.saved.file}:\n  ${news.join('\n  ')}`);
  }
}
