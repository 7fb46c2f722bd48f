import { WIRE_POINTS } from '../proxy/monitor.ts';
import type { Target } from '../targets/target.ts';

/** A member's process ended without our doing. */
export const EXIT_POINT = 'exit';

/** Every state-change point of a system, with its weight in a round's fitness. */
export function weightsOf(target: Target): Record<string, number> {
  const fromLogs = target.logPoints.map(({ point, weight }) => [point, weight] as const);
  return { ...WIRE_POINTS, ...Object.fromEntries(fromLogs), [EXIT_POINT]: 10 };
}
