import type { Finding } from '../model/finding.ts';
import type { Observations } from '../model/observations.ts';

export type Violation = Omit<Finding, 'model'>;

export type Check = (observations: Observations) => Violation[];

/** Evidence is for reading, so a long list is cut to its first few items. */
export const MOST_EXAMPLES = 5;
