import type { Sequence } from '../model/sequence/sequence.ts';
import type { Flow } from './coverage.ts';
import type { MotifChoices } from './motifs/motif.ts';

/** A round that a search wants run. */
export interface Candidate {
  readonly sequence: Sequence;
  /** Absent where the search leaves that to chance. */
  readonly workload?: string;
  /** Absent for a sequence that is no mutant. */
  readonly operator?: string;
  /** The round that it is a mutant of. */
  readonly parent?: number;
  /** What the sequence was written from. */
  readonly motifs?: readonly MotifChoices[];
}

/** What came of a candidate. */
export interface Outcome {
  readonly round: number;
  /** If not, the rest says nothing about the candidate. */
  readonly isJudged: boolean;
  readonly stateChanges: Readonly<Record<string, number>>;
  readonly fitness: number;
  /** How many of its states no earlier round had reached. */
  readonly newStates: number;
  readonly durationMs: number;
  /** Whether it ended in a finding, be that new or not. */
  readonly hasFailed: boolean;
  /** Given for a round with no faults. */
  readonly traffic?: readonly Flow[];
}

/**
 * Proposes rounds and is told their outcomes, in any order. All that it knows comes through `learn`, so a campaign is
 * resumed by telling a new search the old outcomes.
 */
export interface Search {
  propose(): Candidate;
  learn(candidate: Candidate, outcome: Outcome): void;
}
