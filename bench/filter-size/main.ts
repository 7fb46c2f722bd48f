/** How long `explore` takes, from its start to its verdict, on filters with 10,000 prefix patterns. */
import assert from 'node:assert';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { ExplorationResult } from '../../explore/result.ts';
import { Random } from '../../model/random.ts';
import { formatPrefix, prefixOf, type Family } from '../../model/bgp.ts';

const PATTERNS = 10_000;
const TARGET_SECONDS = 10;
/** Of the patterns, the last are missing from the entitlement. */
const UNENTITLED = 3;
const random = new Random(1);

/** None overlaps another, and each matches seven prefixes. */
function randomPatterns(family: Family): string[] {
  const [length, shift, lowest] = family === 'ipv4' ? [22, 10n, 1 << 14] : [46, 82n, 2 ** 43];
  const blocks = new Set<number>();
  while (blocks.size < PATTERNS) {
    blocks.add(lowest + random.integer(0, family === 'ipv4' ? 2_000_000 : 2 ** 40));
  }
  return [...blocks].map(
    (block) =>
      `${formatPrefix(prefixOf({ family, address: BigInt(block) << shift }, length))}{${length},${length + 2}}`,
  );
}

const inOneSet = (patterns: string[]): string => `if net ~ [${patterns.join(',\n')}] then accept;`;
const communityTests = Array.from(
  { length: 200 },
  (_, n) => `if (0, ${n}) ~ bgp_community then bgp_community.add((1, ${n}));`,
);

const SHAPES: [string, Family, (patterns: string[]) => string][] = [
  ['one set', 'ipv4', inOneSet],
  ['one set', 'ipv6', inOneSet],
  [
    'one set, then 200 community tests',
    'ipv4',
    (patterns) => `if net !~ [${patterns.join(',\n')}] then reject;\n${communityTests.join('\n')} accept;`,
  ],
  [
    'an `if` for each pattern',
    'ipv4',
    (patterns) => patterns.map((pattern) => inOneSet([pattern])).join('\n'),
  ],
];

/** Of the children that have ended, and theirs. Linux counts it in hundredths. */
function childrenCpuSeconds(): number {
  const [user, system] = readFileSync('/proc/self/stat', 'utf8')
    .replace(/.*\) /, '')
    .split(' ')
    .slice(13, 15);
  return (Number(user) + Number(system)) / 100;
}

const folder = mkdtempSync(join(tmpdir(), 'conan-bench-'));
const rows = SHAPES.map(([shape, family, write]) => {
  const patterns = randomPatterns(family);
  writeFileSync(join(folder, 'entitled'), patterns.slice(0, -UNENTITLED).join('\n'));
  writeFileSync(
    join(folder, 'bird.conf'),
    `router id 10.0.0.1; filter f { ${write(patterns)} reject; }
    protocol bgp customer { local as 64500; neighbor 10.0.0.2 as 64501; ${family} { import filter f; export none; }; }`,
  );
  const [began, cpuBefore] = [performance.now(), childrenCpuSeconds()];
  const flags = ['--bird-config', 'bird.conf', '--peer', 'customer', '--entitled', 'entitled', '--json'];
  const run = spawnSync(process.execPath, [resolve('dist/cli/main.js'), 'explore', ...flags], {
    cwd: folder,
    encoding: 'utf8',
  });
  const seconds = (performance.now() - began) / 1000;
  assert.equal(run.status, 1, run.stderr);
  const { leakingPrefixes, divergences, witnesses } = JSON.parse(run.stdout) as ExplorationResult;
  assert.deepEqual([leakingPrefixes, divergences], [String(7 * UNENTITLED), 0]);
  const cpuSeconds = childrenCpuSeconds() - cpuBefore;
  return {
    shape,
    family,
    witnesses,
    seconds: seconds.toFixed(1),
    cpuSeconds: cpuSeconds.toFixed(1),
    inTime: seconds < TARGET_SECONDS,
  };
});
rmSync(folder, { recursive: true });
console.table(rows);
if (!rows.every(({ inTime }) => inTime)) process.exitCode = 1;
