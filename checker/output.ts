/** What the members printed, and how they died. */
import { groups } from 'd3-array';
import { causeOfDeath } from './cause-of-death.ts';
import { MOST_EXAMPLES, type Check, type Doubt, type Violation } from './oracle.ts';

/** One finding for each cause of death, however many members it struck. An ignored one leaves the round unjudged. */
export const checkCrashes: Check = ({ crashes }) => {
  const byCause = groups(crashes, causeOfDeath);
  return byCause.map(([cause, struck]): Violation | Doubt => {
    const nodes = nodesOf(struck);
    const summary = `${nodes.join(', ')} crashed: ${cause}`;
    if (struck.every(({ isIgnored }) => isIgnored)) return { reason: `${summary}, which x-conan ignores` };
    const { fatalLine, exitCode, output } = struck[0] ?? {};
    const check = fatalLine === undefined ? 'crash' : 'panic';
    return { oracle: 'unexpected-output', check, summary, evidence: { nodes, exitCode, output } };
  });
};

/** One finding for each of the user's patterns that matched. */
export const checkOutput: Check = ({ outputMatches = [] }) =>
  groups(outputMatches, ({ pattern }) => pattern).map(([pattern, matches]): Violation => {
    const nodes = nodesOf(matches);
    const examples = matches
      .slice(0, MOST_EXAMPLES)
      .map(({ node, source, line }) => ({ node, source, line }));
    return {
      oracle: 'unexpected-output',
      check: 'output-pattern',
      summary: `${nodes.join(', ')} gave output that matches a pattern: ${pattern}`,
      evidence: { pattern, nodes, examples },
    };
  });

function nodesOf(records: readonly { readonly node: string }[]): string[] {
  return [...new Set(records.map(({ node }) => node))].sort();
}
