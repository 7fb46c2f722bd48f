// `explore` before deployment, against real BIRD.
import { execFileSync, spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { exploreRouter } from '../../../explore/exploration.ts';
import { readRouter } from '../../../explore/files/configuration.ts';
import { replayCheckpoint } from '../../../explore/replay/index.ts';
import { cli, startCli } from '../../support/cli.ts';
import { folderWith, parseJsonLines, ROOT } from '../../support/files.ts';
import { compareWithBird } from '../../support/filter-agreement.ts';
import { needPrograms } from '../../support/needs.ts';

const OWN = 'if net ~ [ 203.99.0.0/18{18,24} ] then accept;';
const MISTAKE = 'if net ~ [ 208.0.0.0/8{20,24} ] then accept;';
const TABLE = '208.65.152.0/22 1299 36561\n203.99.0.0/18 17557\n';

beforeEach((context) => needPrograms(context, 'bird', 'bwrap'));

/** The filter's body starts on line 3. */
function provider(body: string, fromInternet = 'all') {
  return `router id 10.0.0.1;
filter from_customer {
${body}
reject;
}
protocol bgp customer { local as 3491; neighbor 10.0.0.2 as 17557; ipv4 { import filter from_customer; export all; }; }
protocol bgp internet { local as 3491; neighbor 10.0.1.2 as 1299; ipv4 { import ${fromInternet}; export all; }; }
`;
}

/** Each file is given to the flag of its name. */
function command(files: Record<string, string | Buffer>, peer = 'customer') {
  const args = ['explore', '--peer', peer, ...Object.keys(files).flatMap((name) => [`--${name}`, name])];
  return { args, cwd: folderWith(files) };
}

async function explore(files: Record<string, string | Buffer>, peer?: string, ...flags: string[]) {
  const { args, cwd } = command(files, peer);
  const ended = await cli([...args, ...flags, '--json'], { cwd });
  return { ...ended, result: parseJsonLines(ended.stdout).at(-1) };
}

/** What a real BIRD writes of a table with YouTube's route in it. */
async function dumpFromBird() {
  const cwd = folderWith({
    'bird.conf': `router id 10.0.0.1; protocol static { ipv4;
      route 208.65.152.0/22 blackhole { bgp_path.prepend(36561); bgp_path.prepend(1299); }; }`,
  });
  const bird = spawn(
    'unshare',
    ['--map-root-user', '--net', 'bird', '-f', '-c', 'bird.conf', '-s', 'control'],
    { cwd },
  );
  onTestFinished(() => void bird.kill('SIGKILL'));
  const ask = (line: string) =>
    execFileSync('birdc', ['-s', 'control', line], { cwd, stdio: 'pipe' }).toString();
  await vi.waitFor(() => expect(ask('show route')).toContain('208.65.152.0/22'), { timeout: 60_000 });
  ask('mrt dump table master4 to "table.mrt"');
  return readFileSync(join(cwd, 'table.mrt'));
}

test('the YouTube hijack is found with its exact ranges, and nothing is once the filter is mended', async () => {
  const files = { table: await dumpFromBird(), entitled: '203.99.0.0/18{18,24}' };
  const { status, result } = await explore({ 'bird-config': provider(`${OWN}\n${MISTAKE}`), ...files });
  expect(result).toMatchObject({ verdict: 'fail', leakingPrefixes: '126976', divergences: 0, unknowns: [] });
  const confirmed = {
    filter: { file: 'bird-config', line: 4 },
    isBest: true,
    exportedTo: [{ protocol: 'internet', path: '3491 17557' }],
  };
  const victim = { prefix: '208.65.152.0/22', as: [36561] };
  expect(result.findings).toMatchObject([
    { check: 'leak', ranges: ['208.0.0.0/8{20,24}'], prefixes: '126976', ...confirmed },
    { check: 'more-specific', ranges: ['208.65.152.0/22{23,24}'], prefixes: '6', victim, ...confirmed },
    { check: 'origin-override', witness: { prefix: '208.65.152.0/22', path: '17557' }, victim, ...confirmed },
  ]);

  const mended = await explore({ 'bird-config': provider(OWN), ...files });
  expect(mended.result).toMatchObject({
    verdict: 'pass',
    leakingPrefixes: '0',
    divergences: 0,
    findings: [],
  });
  expect([status, mended.status]).toEqual([1, 0]);
});

test('an origin is overridden only if some accepted route wins the selection', async () => {
  const preferred = 'filter { bgp_local_pref = 150; accept; }';
  const accepting = 'if net = 208.65.152.0/22 then accept;';
  const outranked = await explore({ 'bird-config': provider(accepting, preferred), table: TABLE });
  expect(outranked.result).toMatchObject({ verdict: 'pass', routesAtRisk: 1 });

  const raising = `if (3491, 200) ~ bgp_community then bgp_local_pref = 200; ${accepting}`;
  const { args, cwd } = command({ 'bird-config': provider(raising, preferred), table: TABLE });
  expect((await cli(args, { cwd })).stdout)
    .toContain(`origin-override: 208.65.152.0/22 of AS 36561, accepted at bird-config:3
  ranges   208.65.152.0/22
  witness  208.65.152.0/22 with the path 17557, communities (3491,200)
  on the clone it becomes the best route, and is exported to internet (path 3491 17557)
fail: `);
});

test('a route server with includes, pipes, passwords and both families runs as a clone', async () => {
  const flags = ['--bird-config', join(ROOT, 'test/fixtures/route-server/bird.conf')];
  const entitled = '198.51.100.0/24 64501\n2001:db8:a::/48\n203.0.113.0/24';
  const [a, b, old] = await Promise.all(
    ['member-a', 'member_b', 'old'].map((peer) => explore({ entitled }, peer, ...flags)),
  );
  expect(a.result).toMatchObject({
    leakingPrefixes: String(2n ** 125n),
    divergences: 0,
    unknowns: [],
    findings: [
      {
        ranges: ['2000::/3{128,128}'],
        needs: expect.arrayContaining(['bgp_path.first = 64501', 'bgp_community ~ [(65535,666)]']),
        filter: { file: expect.stringMatching(/functions.conf$/), line: 23 },
        exportedTo: [{ protocol: 'collector' }],
      },
    ],
    wrongOrigins: [{ ranges: ['198.51.100.0/24'], witness: { path: '64501 64496' } }],
  });
  expect(b.result).toMatchObject({ leakingPrefixes: '2', divergences: 0, findings: [{ exported: true }] });
  expect(old.result).toMatchObject({
    leakingPrefixes: '0',
    divergences: 0,
    wrongOrigins: [{ witness: { path: '64503 70000' } }],
  });
});

test('what is not supported, or has nothing to be judged by, is unknown', async () => {
  const loop = `${OWN}\nfor int n in bgp_path do { if n = 1 then accept; }`;
  const unsupported = await explore({ 'bird-config': provider(loop), entitled: '203.99.0.0/18+' });
  expect(unsupported.result).toMatchObject({
    verdict: 'unknown',
    unknowns: [{ file: 'bird-config', line: 4 }],
  });
  const unjudged = await explore({ 'bird-config': provider(MISTAKE) });
  expect([unsupported.status, unjudged.status]).toEqual([3, 3]);
});

test('a clone that disagrees with the interpreter gives a divergence, and no finding', async () => {
  const folder = folderWith({ read: provider(MISTAKE), running: provider(OWN) });
  const [router, running] = await Promise.all([
    readRouter(join(folder, 'read')),
    readRouter(join(folder, 'running')),
  ]);
  const checkpoint = replayCheckpoint(running);
  const result = await exploreRouter({ router, peer: 'customer', entitled: [], checkpoint });
  expect(result).toMatchObject({ verdict: 'unknown', findings: [] });
  expect(result.diverged[0]).toMatchObject({
    clone: 'rejected',
    witness: { prefix: expect.stringMatching(/^208/) },
  });
});

test.each([
  [
    'a typing error',
    provider('if net ~ then accept;'),
    'customer',
    /bird-config:3:\d+ syntax error, unexpected THEN/,
  ],
  [
    'Windows line endings',
    provider(OWN).replaceAll('\n', '\r\n'),
    'customer',
    /:1:\d+ Unknown character\n.*CRLF/,
  ],
  ['a missing include', 'include "absent.conf";\n', 'customer', /Unable to open included file/],
  ['an unknown peer', provider(OWN), 'costumer', /its BGP protocols are: customer, internet/],
])('%s is bad input', async (_, configuration, peer, message) => {
  const { status, stderr } = await explore({ 'bird-config': configuration }, peer);
  expect(stderr).toMatch(message);
  expect(status).toBe(2);
});

/** The command lines of the living processes that inherited the variable. */
function processesWith(variable: string) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const [environment, line] = ['environ', 'cmdline'].map((name) =>
        readFileSync(`/proc/${pid}/${name}`, 'latin1'),
      );
      return /^\d+$/.test(pid) && environment.includes(variable) ? [line.replaceAll('\0', ' ')] : [];
    } catch {
      return [];
    }
  });
}

test.each([
  ['SIGKILL', 'bwrap '],
  ['SIGKILL', 'bird -f'],
  ['SIGINT', 'bird -f'],
] as const)('%s, once `%s` runs, leaves no process and no file', async (signal, stage) => {
  const manyWitnesses = Array.from(
    { length: 400 },
    (_, n) => `if (0, ${n}) ~ bgp_community then bgp_med = 1;`,
  );
  const { args, cwd } = command({
    'bird-config': provider(`${manyWitnesses.join('\n')}\n${OWN}`),
    table: TABLE,
  });
  const running = () => processesWith(`TMPDIR=${cwd}`);
  const { child, ended } = startCli(args, { cwd, env: { TMPDIR: cwd } });
  await vi.waitUntil(() => running().some((line) => line.includes(stage)), { timeout: 120_000, interval: 5 });
  child.kill(signal);
  expect(await ended).toMatchObject({ status: signal === 'SIGKILL' ? null : 3, stdout: '' });
  await vi.waitFor(() => expect(running()).toEqual([]), { timeout: 30_000 });
  expect(readdirSync(cwd).sort()).toEqual(['bird-config', 'table']);
});

test.each([1, 2])(
  'on the random filters and routes of seed %i, every verdict is that of BIRD',
  async (seed) => {
    const { accepted, rejected, undecided, disagreements } = await compareWithBird(seed, folderWith());
    expect(disagreements).toEqual([]);
    expect(Math.min(accepted, rejected)).toBeGreaterThan(500);
    expect(undecided).toBeLessThan(accepted / 10);
  },
);
