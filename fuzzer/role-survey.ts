import type { RoleSource } from '../model/records/campaign.ts';
import type { Candidate, Outcome, Search } from './search.ts';

/**
 * For a cluster of which only a round can show what tells its roles. It proposes rounds without faults until one has,
 * and then hands over to the search that suits.
 */
export class RoleSurvey implements Search {
  #search: Search | undefined;
  /** The rounds that the search is yet to be told of. */
  readonly #untold: [Candidate, Outcome][] = [];

  constructor(private readonly createSearch: (roles: RoleSource) => Search) {}

  propose(): Candidate {
    return this.#search?.propose() ?? { sequence: [], operator: 'survey' };
  }

  learn(candidate: Candidate, outcome: Outcome): void {
    this.#untold.push([candidate, outcome]);
    if (outcome.isJudged && outcome.roles) this.#search ??= this.createSearch(outcome.roles);
    const search = this.#search;
    if (!search) return;
    for (const round of this.#untold.splice(0)) {
      if (round[0].operator !== 'survey' || search.takesSurveys) search.learn(...round);
    }
  }
}
