let tablesMade = 0;

/**
 * Drops the packets that fit any of `matches` at a hook, and returns the way to stop, which gives their number.
 * Each call has a table of its own, so that faults can overlap.
 */
export async function dropPackets(
  hook: string,
  matches: readonly string[],
  nft: (script: string) => Promise<string>,
): Promise<() => Promise<number>> {
  const table = `ip drop${tablesMade++}`;
  const rules = matches.map((match) => `${match} counter name dropped drop`);
  const chain = ['chain faults {', `type filter hook ${hook};`, ...rules, '}'].join('\n');
  await nft(`table ${table} {\ncounter dropped {}\n${chain}\n}\n`);

  return async () => {
    const counter = await nft(`list counter ${table} dropped`);
    await nft(`delete table ${table}`);
    return Number(/packets (\d+)/.exec(counter)?.[1]);
  };
}
