/** The parts of a failed round that may fail alone. */
import { episodesOf, joinEpisodes } from '../../model/sequence/episodes.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';

/**
 * The likeliest first: the episode in which the failure showed, up to that moment. Then each episode alone, from that
 * one backwards, and then the whole.
 */
export function originalsOf(sequence: Sequence, shownByStep = sequence.length): Sequence[] {
  const episodes = episodesOf(sequence).map((episode) => joinEpisodes([episode]));
  const reached = episodesOf(sequence.slice(0, shownByStep + 1));
  const shown = episodes[reached.length - 1] ?? [];
  return [
    upToTheMomentOf(shown, reached.at(-1)?.steps.length ?? 0),
    ...episodes.slice(0, reached.length).reverse(),
    ...episodes.slice(reached.length),
    sequence,
  ];
}

/** The failure may need all the time until that step, but none of its faults. */
function upToTheMomentOf(episode: Sequence, place: number): Sequence {
  const step = episode[place];
  return step ? [...episode.slice(0, place), { when: step.when, times: 1, inject: [] }] : episode;
}
