import { duration } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { optionalSettings, repeats, settingsOf } from '../settings.ts';
import { needsMessage, obstacleToOvertaking } from './needs.ts';

const DEFAULT_LIMIT_MS = 1000;
const MOST_DRAWN_OVERTAKERS = 4;

/** Lets `behind` later messages of its connection go first, or as many as come in `forMs`. */
export const reorder = defineFault({
  kind: 'reorder',
  family: 'message',
  settings: optionalSettings(
    settingsOf({ behind: repeats.default(1), for: duration.default(DEFAULT_LIMIT_MS) }),
    'behind',
  ),
  misfit: needsMessage('reorder'),
  obstacle: (_, transport) => obstacleToOvertaking(transport),
  model: 'protocol',
  draw: ({ random, space }) => ({
    behind: random.integer(1, MOST_DRAWN_OVERTAKERS),
    forMs: space.timeouts.electionMs,
  }),
  detail: ({ overtakenBy }) => (overtakenBy === undefined ? undefined : `behind ${overtakenBy}`),
  participle: () => 'overtaken',
});
