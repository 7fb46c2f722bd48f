/** Operations start in beats, so that they overlap, and so that the load does not starve the cluster of CPU. */
export const BEAT_MS = 15;

/** About a second. Even a cluster to which nothing happens is asked this often. */
const LONGEST_GAP_BEATS = 64;

/** How a round stands, as far as its load cares. */
export interface Activity {
  /** Any number that changes whenever something has happened that clients should see the effect of. */
  readonly happenings: number;
  readonly needsTraffic: boolean;
}

/**
 * Picks the beats of a focused load. What a fault breaks mostly shows at once, so the gaps double from the last thing
 * that happened, and a long wait costs little more than a short one.
 */
export class Pace {
  #happenings = 0;
  #gapBeats = 1;
  #beatsLeft = 0;

  /** Asked once for each beat. */
  isDue({ happenings, needsTraffic }: Activity): boolean {
    if (needsTraffic || happenings !== this.#happenings) [this.#gapBeats, this.#beatsLeft] = [1, 0];
    this.#happenings = happenings;
    if (--this.#beatsLeft > 0) return false;
    this.#beatsLeft = this.#gapBeats;
    this.#gapBeats = Math.min(2 * this.#gapBeats, LONGEST_GAP_BEATS);
    return true;
  }
}
