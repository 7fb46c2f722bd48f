/** A question that would take more time or memory than we allow. Its answer is unknown, and never "no". */
export class TooHard extends Error {
  override readonly name = 'TooHard';
}

/** The steps that all the searches for one filter may take together, so that no filter takes minutes. */
export class StepBudget {
  #left = 1_000_000;

  spend(): void {
    if (--this.#left < 0) {
      throw new TooHard('its tests of the AS path and communities take too long to solve');
    }
  }
}
