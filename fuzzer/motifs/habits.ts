import { getOrInsert } from '../../model/maps.ts';
import { activityAt, type FileActivity } from '../../model/sequence/file.ts';
import type { Trigger } from '../../model/sequence/sequence.ts';
import { partsOf } from '../coverage/states.ts';
import type { Situation } from './situation.ts';

/** What this cluster does in each phase, as rounds have shown. A step that waits in vain loses the rest of its episode. */
export class Habits {
  readonly #waits = new Map<string, { tried: number; fired: number }>();
  readonly #snapshots = { tried: 0, fired: 0 };
  readonly #filePoints = new Map<string, Set<string>>();

  /** The chance that a trigger fires. One that was never tried is given the benefit of the doubt. */
  oddsOf(when: Trigger, situation: Situation): number {
    const { tried = 0, fired = 0 } = this.#waits.get(keyOf(when, situation)) ?? {};
    return (fired + 1) / (tried + 1);
  }

  /** Where logs are kept long, no follower comes to need one. It is never taken for certain. */
  get oddsOfASnapshot(): number {
    const { tried, fired } = this.#snapshots;
    return Math.min(1, 0.1 + (2 * (fired + 1)) / (tried + 1));
  }

  triesOf(when: Trigger, situation: Situation): number {
    return this.#waits.get(keyOf(when, situation))?.tried ?? 0;
  }

  filesIn(situation: Situation): Omit<FileActivity, 'node'>[] {
    return [...(this.#filePoints.get(occasionOf(situation)) ?? [])].flatMap(
      (point) => activityAt(point) ?? [],
    );
  }

  noteWait(when: Trigger, situation: Situation, hasFired: boolean): void {
    const tally = getOrInsert(this.#waits, keyOf(when, situation), () => ({ tried: 0, fired: 0 }));
    tally.tried++;
    if (hasFired) tally.fired++;
    if (situation.phase !== 'transfer' || when.kind !== 'message' || when.message !== 'snapshot') return;
    this.#snapshots.tried++;
    if (hasFired) this.#snapshots.fired++;
  }

  noteStates(situation: Situation, states: readonly string[]): void {
    const points = getOrInsert(this.#filePoints, occasionOf(situation), () => new Set<string>());
    for (const { topic, detail } of states.map(partsOf)) if (topic === 'file') points.add(detail);
  }
}

function occasionOf({ phase, occasion = '' }: Situation): string {
  return `${phase} ${occasion}`;
}

function keyOf(when: Trigger, situation: Situation): string {
  const phase = occasionOf(situation);
  if (when.kind === 'file') return `${phase} ${when.at.split('-').at(-1)} ${when.path}`;
  const isHeld = situation.open.some(({ fault }) => fault.kind === 'hold');
  return JSON.stringify([phase, isHeld, when.kind, when.kind === 'message' && [when.message, when.where]]);
}
