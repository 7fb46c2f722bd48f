const MOST_ROUNDS = 10;

/**
 * For an event that is up to the members' random timers. `play` runs and judges one round, and returns something
 * only if the event happened in it. A round that is judged wrongly fails the test at once.
 */
export async function untilItHappens<Outcome>(play: () => Promise<Outcome | false>) {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const outcome = await play();
    if (outcome) return outcome;
  }
  throw new Error(`it did not happen in ${MOST_ROUNDS} rounds`);
}
