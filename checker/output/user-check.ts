import type { Check } from '../oracle.ts';

/** The exit status by which the user's check program says that the data is wrong, rather than that it got no answer. */
const WRONG_DATA = 1;

export const checkUsersProgram: Check = ({ aftermath }) => {
  if (!aftermath?.check || aftermath.check.status === 0) return [];
  const { status, output } = aftermath.check;
  const ending = status === undefined ? 'hung' : `gave exit status ${status}`;
  return [
    {
      oracle: status === WRONG_DATA ? 'inconsistency' : 'out-of-service',
      check: 'check-program',
      summary: `the check program still ${ending} ${Math.round(aftermath.waitedMs / 1000)} s after healing: ${output.at(-1) ?? 'no output'}`,
      evidence: { status, output },
    },
  ];
};
