import type { Check } from '../oracle.ts';

/** The exit status by which the user's check program says that the data is wrong, rather than that it got no answer. */
const WRONG_DATA = 1;

export const checkUsersProgram: Check = ({ recovery }) => {
  if (!recovery?.check || recovery.check.status === 0) return [];
  const { status, output } = recovery.check;
  const ending = status === undefined ? 'hung' : `gave exit status ${status}`;
  return [
    {
      oracle: status === WRONG_DATA ? 'inconsistency' : 'out-of-service',
      check: 'check-program',
      summary: `the check program still ${ending} ${Math.round(recovery.waitedMs / 1000)} s after healing: ${output.at(-1) ?? 'no output'}`,
      evidence: { status, output },
    },
  ];
};
