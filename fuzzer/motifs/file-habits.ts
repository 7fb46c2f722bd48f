import { activityAt, type FileActivity } from '../../model/sequence/file.ts';

/** What the members do to their files on each kind of occasion, such as a restart, so that no step waits in vain. */
export class FileHabits {
  readonly #points = new Map<string, readonly string[]>();

  /** Empty until a round has shown it. */
  on(occasion: string): Omit<FileActivity, 'node'>[] {
    return (this.#points.get(occasion) ?? []).flatMap((point) => activityAt(point) ?? []);
  }

  /** A round also shows what its other faults caused, so only what every round of the occasion has shown is kept. */
  learn(occasion: string, reached: readonly string[]): void {
    const known = this.#points.get(occasion);
    this.#points.set(occasion, known?.filter((point) => reached.includes(point)) ?? reached);
  }
}
