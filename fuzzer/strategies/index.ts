import type { Strategy } from '../../model/records/campaign.ts';
import { BruteForceSearch, NoFeedbackSearch, randomSearch } from './baselines.ts';
import { ConanSearch } from './conan.ts';
import type { Generator } from '../generator.ts';
import { MotifSearch, type MotifOptions } from '../motifs/search.ts';
import type { Search } from '../search.ts';

export function createSearch(strategy: Strategy, generator: Generator, options: MotifOptions): Search {
  switch (strategy) {
    case 'motifs':
      return new MotifSearch(generator, options);
    case 'conan':
      return new ConanSearch(generator);
    case 'no-feedback':
      return new NoFeedbackSearch(generator);
    case 'random':
      return randomSearch(generator);
    case 'brute-force':
      return new BruteForceSearch(generator);
  }
}
