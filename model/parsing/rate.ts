const PREFIXES: Readonly<Record<string, number>> = {
  '': 1,
  k: 1e3,
  m: 1e6,
  g: 1e9,
  ki: 2 ** 10,
  mi: 2 ** 20,
  gi: 2 ** 30,
};

/** A lone `b`, as in `Mb/s` or `mbps`, means bits to some tools and bytes to others, so it is refused. */
const RATE = /^(\d+(?:\.\d+)?|\.\d+)\s*((?:[kKmMgG]i?)?)(B|bit)(?:\/s)?$/;

export const RATE_HINT = 'a rate with a unit, such as 64kB/s, 1.5MiB/s or 10Mbit/s (1B/s at least)';

/** Reads a rate as bytes a second. */
export function parseRate(typed: string): number | undefined {
  const [, amount, prefix = '', unit] = RATE.exec(typed.trim()) ?? [];
  const bytes = (Number(amount) * (PREFIXES[prefix.toLowerCase()] ?? 0)) / (unit === 'bit' ? 8 : 1);
  return bytes >= 1 && bytes <= Number.MAX_SAFE_INTEGER ? Math.round(bytes) : undefined;
}

export function formatRate(bytesPerSecond: number): string {
  return bytesPerSecond % 1000 === 0 ? `${bytesPerSecond / 1000}kB/s` : `${bytesPerSecond}B/s`;
}
