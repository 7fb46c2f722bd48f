/** An exploration's checkpoint and result, as lines for people. */
import { groups } from 'd3-array';
import { formatPlace } from '../../explore/config/tokens.ts';
import type { CheckpointEvent } from '../../explore/live/messages.ts';
import type { ExplorationResult, RouteFinding, Unknown, Witness } from '../../explore/result.ts';
import { count, present, seconds } from '../../model/words.ts';

const MOST_FINDINGS_A_CHECK = 5;
const MOST_ITEMS = 8;

export function describeCheckpoint(event: CheckpointEvent): string {
  const { checkpoint, observed, readyMs, pausedMs } = event;
  const pause = pausedMs === undefined ? '' : `, with the router paused for ${pausedMs.toFixed(1)} ms`;
  const table = count(event.prefixes, 'prefix', 'prefixes');
  return `${checkpoint} checkpoint in ${seconds(readyMs, 2)}${pause}: ${table}, and ${count(observed, 'route')} from the peer to start from`;
}

export function describeExploration(result: ExplorationResult): string[] {
  const { findings, wrongOrigins, diverged, unknowns } = result;
  const all = [...findings, ...wrongOrigins];
  return [
    ...groups(all, ({ check }) => check).flatMap(([check, ofCheck]) => {
      const shown = ofCheck.slice(0, MOST_FINDINGS_A_CHECK).flatMap(describeFinding);
      const hidden = ofCheck.length - MOST_FINDINGS_A_CHECK;
      const others = result.cutShort.includes(check) ? ', and there are others still' : '';
      return hidden > 0 ? [...shown, `${check}: ${hidden} more are listed by --json${others}`] : shown;
    }),
    ...diverged
      .slice(0, MOST_ITEMS)
      .map(
        ({ witness, clone }) =>
          `divergence: against our reading of the filter, the clone ${clone} ${describeWitness(witness)}`,
      ),
    ...unknowns.map(describeUnknown),
    describeTotals(result),
  ];
}

function prefixes(amount: string): string {
  return `${BigInt(amount).toLocaleString('en-US')} ${amount === '1' ? 'prefix' : 'prefixes'}`;
}

function some(items: readonly string[]): string {
  const hidden = items.length - MOST_ITEMS;
  return items.slice(0, MOST_ITEMS).join(', ') + (hidden > 0 ? ` and ${hidden} more` : '');
}

function describeFinding(finding: RouteFinding): string[] {
  const { check, ranges, needs, victim, filter, witness, isBest, exportedTo } = finding;
  const owner = victim ? `${victim.prefix} of AS ${victim.as.join(', ')}` : '';
  const headline = {
    leak: `${prefixes(finding.prefixes)} outside the entitlement`,
    'more-specific': `${prefixes(finding.prefixes)} under ${owner}`,
    'origin-override': owner,
    'wrong-origin': `${prefixes(finding.prefixes)} of the entitlement, with an origin that it does not name`,
  }[check];
  const exports = exportedTo.map(({ protocol, path }) => `${protocol} (path ${path})`);
  const fate = [
    isBest ? 'becomes the best route' : 'is accepted, but is not the best route',
    exports.length > 0 ? `is exported to ${some(exports)}` : 'is not exported',
  ];
  return present([
    `${check}: ${headline}, accepted at ${formatPlace(filter)}`,
    `  ranges   ${some(ranges)}`,
    needs.length > 0 && `  needs    ${some(needs)}`,
    `  witness  ${describeWitness(witness)}${victim && check === 'leak' ? `, within ${owner}` : ''}`,
    `  on the clone it ${fate.join(', and ')}`,
  ]);
}

function describeWitness({ prefix, path, origin, med, localPreference, communities }: Witness): string {
  return present([
    `${prefix} with ${path === '' ? 'an empty path' : `the path ${path}`}`,
    origin !== 'igp' && `origin ${origin}`,
    med !== undefined && `MED ${med}`,
    localPreference !== undefined && `local preference ${localPreference}`,
    communities.length > 0 && `communities ${some(communities)}`,
  ]).join(', ');
}

function describeUnknown({ file, line, reason }: Unknown): string {
  return `unknown: ${file === undefined || line === undefined ? '' : `${formatPlace({ file, line })}: `}${reason}`;
}

function describeTotals(result: ExplorationResult): string {
  const { verdict, peer, acceptedPrefixes, leakingPrefixes, anycastPrefixes, routesAtRisk } = result;
  const isPartial = result.unknowns.length > 0;
  const totals = present([
    `${peer} can get ${isPartial ? 'at least ' : ''}${prefixes(acceptedPrefixes)} accepted`,
    leakingPrefixes !== '0' && `${prefixes(leakingPrefixes)} outside its entitlement`,
    anycastPrefixes !== '0' && `${prefixes(anycastPrefixes)} excused as anycast`,
    routesAtRisk > 0 && `${count(routesAtRisk, 'route')} of the table at risk`,
  ]);
  const trials = `${count(result.witnesses, 'UPDATE')} tried on a ${result.checkpoint} clone, ${count(result.divergences, 'divergence')}`;
  return `${verdict}: ${totals.join(', ')}; ${trials}`;
}
