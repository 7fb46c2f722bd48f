import type { Check, Doubt, Violation } from '../oracle.ts';

/** One finding for each cause of death, however many members it struck. An ignored one leaves the round unjudged. */
export const checkCrashes: Check = ({ crashes }) => {
  const causeOf = ({ fatalLine, exitCode }: (typeof crashes)[number]): string =>
    fatalLine ?? `exit status ${exitCode ?? 'unknown'}`;
  return [...new Set(crashes.map(causeOf))].map((cause): Violation | Doubt => {
    const struck = crashes.filter((crash) => causeOf(crash) === cause);
    const nodes = [...new Set(struck.map(({ node }) => node))].sort();
    const summary = `${nodes.join(', ')} crashed: ${cause}`;
    if (struck.every(({ isIgnored }) => isIgnored)) return { reason: `${summary}, which x-conan ignores` };
    return {
      oracle: 'unexpected-output',
      check: struck[0]?.fatalLine === undefined ? 'crash' : 'panic',
      summary,
      evidence: { nodes, exitCode: struck[0]?.exitCode, output: struck[0]?.output },
    };
  });
};
