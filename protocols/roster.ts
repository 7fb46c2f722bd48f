/**
 *     voter     as every member is at first
 *     learner   gets the log, counts in no quorum, and may refuse clients
 *     removed   is no part of the cluster
 *     joining   is on its way back in, with no data
 */
export type Standing = 'voter' | 'learner' | 'removed' | 'joining';

/** Who is in the cluster, as far as an operator's actions and damaged data have changed that. */
export class Roster {
  readonly #standings = new Map<string, Standing>();
  readonly #damaged = new Set<string>();
  /** The members that have exited on damaged data. They are right to stay away. */
  readonly stopped = new Set<string>();

  standingOf(node: string): Standing {
    return this.#standings.get(node) ?? 'voter';
  }

  set(node: string, standing: Standing): void {
    this.#standings.set(node, standing);
    if (standing === 'joining') for (const each of [this.#damaged, this.stopped]) each.delete(node);
  }

  noteDamage(node: string): void {
    this.#damaged.add(node);
  }

  noteExit(node: string): void {
    if (this.#damaged.has(node)) this.stopped.add(node);
  }

  /** Whether those that have stopped leave a majority of the voters. */
  hasQuorum(nodes: readonly string[]): boolean {
    const voters = nodes.filter((node) => this.standingOf(node) === 'voter');
    return 2 * voters.filter((node) => this.votes(node)).length > voters.length;
  }

  votes(node: string): boolean {
    return this.standingOf(node) === 'voter' && !this.stopped.has(node);
  }

  /** Whether it should have all that the cluster commits. */
  holdsCopy(node: string): boolean {
    return ['voter', 'learner'].includes(this.standingOf(node)) && !this.stopped.has(node);
  }

  isRemoved(node: string): boolean {
    return this.standingOf(node) === 'removed';
  }
}
