import { draftOf, recipeOf, type Recipe } from '../../fuzzer/shrinking/draft.ts';
import { withPasses } from '../../fuzzer/shrinking/passes.ts';
import { keyOf } from '../../fuzzer/shrinking/trials.ts';

/** What fired of each recipe in its last hit. A step that never fires would keep a mended build from a `pass`. */
export class FiredSteps {
  readonly #fired = new Map<string, Recipe>();

  note(recipe: Recipe, fired: Recipe): void {
    this.#fired.set(keyButForPasses(recipe), fired);
  }

  /** A recipe is often taken with more passes than it has ever run with. */
  of(recipe: Recipe): Recipe {
    const fired = this.#fired.get(keyButForPasses(recipe));
    return fired ? recipeOf(withPasses(draftOf(fired), draftOf(recipe).repeat)) : recipe;
  }
}

function keyButForPasses(recipe: Recipe): string {
  return keyOf(withPasses(draftOf(recipe), 1));
}
