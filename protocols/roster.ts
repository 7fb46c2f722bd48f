/**
 *     voter     as every member is at first
 *     learner   gets the log, counts in no quorum, and may refuse clients
 *     removed   is no part of the cluster
 *     joining   is on its way back in, with no data
 */
export type Standing = 'voter' | 'learner' | 'removed' | 'joining';

/** Who is in the cluster, as far as an operator's actions have changed that. */
export class Roster {
  readonly #standings = new Map<string, Standing>();

  standingOf(node: string): Standing {
    return this.#standings.get(node) ?? 'voter';
  }

  set(node: string, standing: Standing): void {
    this.#standings.set(node, standing);
  }

  votes(node: string): boolean {
    return this.standingOf(node) === 'voter';
  }

  /** Whether it should have all that the cluster commits. */
  holdsCopy(node: string): boolean {
    return this.votes(node) || this.standingOf(node) === 'learner';
  }

  isRemoved(node: string): boolean {
    return this.standingOf(node) === 'removed';
  }
}
