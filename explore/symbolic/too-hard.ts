/** A question that would take more time or memory than we allow. Its answer is unknown, and never "no". */
export class TooHard extends Error {
  override readonly name = 'TooHard';
}
