/** The points and their summary as lines for people. */
import { groups } from 'd3-array';
import { quote } from 'shlex';
import { count } from '../model/words.ts';
import type { LeftOut } from './source/files.ts';
import type { ProposedPoint } from './proposals.ts';

const MOST_PLACES_LISTED = 3;

function describeReporting(point: ProposedPoint): string {
  switch (point.via) {
    case 'log': {
      const { log, alsoMatches } = point;
      const places =
        alsoMatches.length > MOST_PLACES_LISTED
          ? [...alsoMatches.slice(0, MOST_PLACES_LISTED), '...']
          : alsoMatches;
      return `logs /${log}/${places.length > 0 ? `, which also matches ${places.join(', ')}` : ''}`;
    }
    case 'patch':
      return 'needs the patch';
    case 'client':
      return 'is reported already';
    case 'none':
      return 'has no safe place for a call; add one by hand';
  }
}

export function describePoint(point: ProposedPoint): string[] {
  return [
    `${point.file}:${point.line}: ${point.kind}: ${point.reason}`,
    `    ${point.name} ${describeReporting(point)}`,
  ];
}

export function describeLeftOut(leftOut: readonly LeftOut[]): string {
  const parts = groups(leftOut, ({ why }) => why).map(([why, { length }]) => `${length} ${why}`);
  return `left out these files and folders: ${parts.join(', ')}; --dry-run names them`;
}

export function describeNextSteps(
  dir: string,
  points: readonly ProposedPoint[],
  override?: string,
  patch?: string,
): string[] {
  const needing = points.filter(({ via }) => via === 'patch').length;
  const steps = override === undefined ? [] : [`to use them, add: --compose ${quote(override)}`];
  if (patch === undefined) return steps;
  const command = `git -C ${quote(dir)} apply < ${quote(patch)}`;
  return [...steps, `for the ${count(needing, 'point')} that no log shows: ${command}`];
}
