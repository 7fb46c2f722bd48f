export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length;
}

export function quantile(values: readonly number[], share: number): number {
  return Float64Array.from(values).sort()[Math.floor(share * (values.length - 1))] ?? NaN;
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
