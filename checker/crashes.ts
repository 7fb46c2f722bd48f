import type { Check, Violation } from './oracle.ts';

/** One finding for each cause of death, however many members it struck. */
export const checkCrashes: Check = ({ crashes }) => {
  const causeOf = ({ fatalLine, exitCode }: (typeof crashes)[number]): string =>
    fatalLine ?? `exit status ${exitCode ?? 'unknown'}`;
  return [...new Set(crashes.map(causeOf))].map((cause): Violation => {
    const struck = crashes.filter((crash) => causeOf(crash) === cause);
    const nodes = [...new Set(struck.map(({ node }) => node))].sort();
    return {
      oracle: 'unexpected-output',
      check: struck[0]?.fatalLine === undefined ? 'crash' : 'panic',
      summary: `${nodes.join(', ')} crashed: ${cause}`,
      evidence: { nodes, exitCode: struck[0]?.exitCode, output: struck[0]?.output },
    };
  });
};
