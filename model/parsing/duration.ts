const UNIT_MS: Readonly<Record<string, number>> = { us: 0.001, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?|\.\d+)\s*(us|ms|s|m|h)\s*/gy;

/** Node fires a timer beyond about 24.8 days at once, so longer times are refused. */
const LONGEST_MS = 24 * 24 * 3_600_000;

export const DURATION_HINT = 'a duration with a unit, such as 500ms, 1.5s or 2m (24 days at most)';

/** The same grammar for a JSON Schema. */
export const DURATION_PATTERN = `^\\s*(0\\s*|(${PART.source})+)$`;

/** Reads `500ms`, `2 s`, `1.5s` or `1m30s` as milliseconds. */
export function parseDuration(typed: string): number | undefined {
  const text = typed.trim().toLowerCase();
  if (text === '0') return 0;
  const parts = [...text.matchAll(PART)];
  if (text === '' || parts.map(([part]) => part).join('') !== text) return undefined;
  const ms = parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return ms <= LONGEST_MS ? Math.round(ms * 1000) / 1000 : undefined;
}

export function formatDuration(ms: number): string {
  return ms > 0 && ms % 1000 === 0 ? `${ms / 1000}s` : `${ms}ms`;
}
