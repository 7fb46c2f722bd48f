/** The findings that a user has listed, so that a campaign fails only on others. */
import { readYamlFile } from '../../compose/read-file.ts';
import { hasCauseOf } from '../../fuzzer/cause.ts';
import { InputError } from '../../model/errors.ts';
import { isAmong, type BriefFinding } from '../../model/records/finding.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import { readReplaySettings, readSequence } from '../../sequences/sequence-file.ts';
import type { Vocabulary } from '../../sequences/sequence-schema.ts';
import type { Reproducer } from './finding-file.ts';
import { findingsIn, isFolder } from './suite.ts';

export interface KnownHits {
  readonly file: string;
  readonly hits: number;
}

interface Listed {
  readonly file: string;
  readonly sequence: Sequence;
  readonly seen: readonly BriefFinding[];
  hits: number;
}

export class KnownFindings {
  readonly #listed: readonly Listed[];

  /** Each path is a finding file, or a folder of them. */
  constructor(
    paths: readonly string[],
    private readonly vocabulary: Vocabulary,
  ) {
    const files = new Set(paths.flatMap((path) => (isFolder(path) ? findingsIn(path) : path)));
    this.#listed = [...files].map((file) => {
      const yaml = readYamlFile(file);
      const { seen = [] } = readReplaySettings(yaml);
      if (seen.length === 0) {
        throw new InputError(`${file}: a known finding needs "seen", to say how it shows`);
      }
      return { file, sequence: readSequence(yaml, vocabulary), seen, hits: 0 };
    });
  }

  get hits(): KnownHits[] {
    return this.#listed.map(({ file, hits }) => ({ file, hits }));
  }

  /** Whether a listed finding has this signature, whatever its cause. */
  lists(finding: BriefFinding): boolean {
    return this.#listed.some(({ seen }) => isAmong(finding, seen));
  }

  /** The round's findings that no listed one explains. */
  unexplainedIn({ spec, seen }: Reproducer): BriefFinding[] {
    return seen.filter((finding) => !this.#explaining(finding, spec.sequence));
  }

  /** Counts a round for the first listed finding that it showed, and returns that one's file. */
  count({ spec, seen }: Reproducer): string | undefined {
    const listed = seen.map((finding) => this.#explaining(finding, spec.sequence)).find(Boolean);
    if (listed) listed.hits++;
    return listed?.file;
  }

  #explaining(finding: BriefFinding, round: Sequence): Listed | undefined {
    return this.#listed.find(
      ({ seen, sequence }) =>
        isAmong(finding, seen) && hasCauseOf(sequence, round, this.vocabulary.descriptors),
    );
  }
}
