import { formatDuration, parseDuration } from '../../model/parsing/duration.ts';
import { duration, scalar } from '../../model/parsing/schemas.ts';
import { defineFault } from '../descriptor.ts';
import { onNode, writeSettings } from '../settings.ts';

/** From what an NTP daemon mends with a step, to a wrong time zone. */
const SHORTEST_DRAWN_MS = 200;
const LONGEST_DRAWN_MS = 12 * 3_600_000;

/** The sign must be written, so that nobody takes it for how long the fault lasts. */
const signedDuration = scalar('a sign and a duration, such as +1h or -30s (24 days at most)', (typed) => {
  const [, sign, length = ''] = /^\s*([+-])(.*)$/.exec(typed) ?? [];
  const ms = parseDuration(length);
  return ms && sign === '-' ? -ms : ms || undefined;
});

export function formatShift(ms: number): string {
  return `${ms < 0 ? '-' : '+'}${formatDuration(Math.abs(ms))}`;
}

/** Makes a node's wall clock jump, and jump back at the end. Its monotonic clocks run on. */
export const clock = defineFault({
  kind: 'clock',
  family: 'process',
  settings: onNode({ shift: signedDuration, for: duration.optional() }).transform(({ shift, ...rest }) => ({
    ...rest,
    shiftMs: shift,
  })),
  write: ({ node, as, shiftMs, forMs }) => writeSettings({ node, as, shift: formatShift(shiftMs), forMs }),
  draw: ({ random, node, durationMs }) => ({
    node: node(),
    shiftMs: random.pick([1, -1]) * Math.round(random.logUniform(SHORTEST_DRAWN_MS, LONGEST_DRAWN_MS)),
    forMs: durationMs(),
  }),
  // Not every machine can make it, and it keeps some leases from being judged.
  isOptIn: true,
  shrink: (settings) =>
    [10, 2]
      .map((divisor) => ({ ...settings, shiftMs: Math.round(settings.shiftMs / divisor) }))
      .filter(({ shiftMs }) => Math.abs(shiftMs) >= SHORTEST_DRAWN_MS),
  story: { start: "{node}'s clock jumps.", end: "{node}'s clock jumps back." },
});
