import { quantile as quantileOf, sum } from 'd3-array';

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function quantile(values: readonly number[], share: number): number {
  return quantileOf(values, share) ?? NaN;
}

export function median(values: readonly number[]): number {
  return quantile(values, 0.5);
}

/** The contenders in the order of one turn. Each turn another goes first. */
export function rotated<Each>(contenders: readonly Each[], turn: number): Each[] {
  const first = turn % contenders.length;
  return [...contenders.slice(first), ...contenders.slice(0, first)];
}

export function printRow(name: string, ...cells: readonly string[]): void {
  console.log(`${name.padEnd(30)}${cells.map((cell) => cell.padStart(18)).join('')}`);
}
