import type { PointCoverage } from '../../campaign/fuzz/point-tally.ts';

const MOST_POINTS_LISTED = 40;

export function describePointCoverage({ reached, neverReached }: PointCoverage): string[] {
  const counted = Object.entries(reached).map(([point, count]) => `${point} (${count})`);
  return [...listed('points reached', counted), ...listed('points never reached', neverReached)];
}

function listed(heading: string, points: readonly string[]): string[] {
  if (points.length === 0) return [];
  const unlisted = points.length - MOST_POINTS_LISTED;
  const rest = unlisted > 0 ? ` and ${unlisted} more in result.json` : '';
  return [`  ${heading}: ${points.slice(0, MOST_POINTS_LISTED).join(', ')}${rest}`];
}
