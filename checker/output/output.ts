import { MOST_EXAMPLES } from '../oracle.ts';
import type { Check, Violation } from '../oracle.ts';

/** One finding for each of the user's patterns that matched. */
export const checkOutput: Check = ({ outputMatches = [] }) =>
  [...new Set(outputMatches.map(({ pattern }) => pattern))].map((pattern): Violation => {
    const matches = outputMatches.filter((match) => match.pattern === pattern);
    const nodes = [...new Set(matches.map(({ node }) => node))].sort();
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
