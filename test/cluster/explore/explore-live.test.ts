/** `explore` on running routers. What it reports is held against what the real routers then do. */
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { readProcessFile, startOf, statOf, withDescendants } from '../../../runtime/host/process-table.ts';
import { CHECKPOINTS } from '../../../explore/live/messages.ts';
import { eventually } from '../../support/bird-lab.ts';
import { cli, startCli } from '../../support/cli.ts';
import { folderWith, parseJsonLines } from '../../support/files.ts';
import { RUNTIMES } from '../../support/needs.ts';
import {
  copiesOf,
  EXAMPLE,
  needFork,
  PROVIDER,
  providerLab,
  routersUp,
  stateOf,
} from '../../support/routers.ts';

const MISTAKE = /.*# The mistake.\n/;
const FLAGS = ['explore', '--peer', 'customer', '--entitled', join(EXAMPLE, 'entitled.txt'), '--json'];
/** At idle priority, a test on a busy machine would hardly move. */
const HURRIED = [...FLAGS, '--priority', 'normal'];

const SCHEDULING_POLICY = 38;
const [NORMAL, IDLE] = ['0', '5'];

async function explore(...flags: string[]) {
  const ended = await cli([...HURRIED, ...flags]);
  const events = parseJsonLines(ended.stdout);
  return { ...ended, events, result: events.at(-1) };
}

test.for(RUNTIMES)(
  'on %s, the YouTube hijack is foretold and then happens, and neither once mended',
  async (runtime, context) => {
    needFork(context);
    const folder = folderWith();
    cpSync(EXAMPLE, folder, { recursive: true });
    const up = await routersUp(context, join(folder, 'cluster.yml'), runtime);
    const routers = await Promise.all(['customer', 'provider', 'internet'].map(up.router));
    const [customer, provider, internet] = routers;
    await internet.learns('203.99.0.0/18');
    for (const origin of ['AS36561', 'AS64501', 'AS64502']) await customer.learns(origin);
    await eventually(
      'the trace has every table',
      () => readFileSync(join(up.out, 'trace.jsonl'), 'utf8').match(/endOfTable/g)?.length === 4,
    );
    const before = await Promise.all(routers.map(stateOf));
    const exploreBy = (checkpoint: string) =>
      explore('--out', up.out, '--router', 'provider', '--checkpoint', checkpoint);

    for (const checkpoint of CHECKPOINTS) {
      const { status, output, events, result } = await exploreBy(checkpoint);
      expect(status, output).toBe(1);
      expect(events[0]).toMatchObject({ kind: 'checkpoint', checkpoint, prefixes: 4, observed: 1 });
      const confirmed = {
        filter: { file: '/etc/bird/bird.conf', line: 10 },
        isBest: true,
        exportedTo: [{ protocol: 'internet', path: '3491 17557' }],
      };
      const victim = { prefix: '208.65.152.0/22', as: [36561] };
      expect(result).toMatchObject({
        // 2^12 prefixes of length 20, and twice as many of each length up to 24.
        leakingPrefixes: String(2 ** 17 - 2 ** 12),
        divergences: 0,
        wrongOrigins: [],
        findings: [
          { check: 'leak', ranges: ['208.0.0.0/8{20,24}'], ...confirmed },
          { check: 'more-specific', ranges: ['208.65.152.0/22{23,24}'], victim, ...confirmed },
          { check: 'origin-override', ranges: ['208.65.152.0/22'], victim, ...confirmed },
        ],
      });
    }
    expect(await Promise.all(routers.map(stateOf))).toEqual(before);
    expect(copiesOf(provider.pid)).toEqual([]);

    await customer.control.run('enable block_youtube');
    await internet.learns('208.65.153.0/24');
    expect(await internet.show('route 208.65.153.0/24 all')).toContain('BGP.as_path: 3491 17557');

    writeFileSync(join(folder, 'provider.conf'), PROVIDER.replace(MISTAKE, ''));
    const unread = await exploreBy('replay');
    expect([unread.status, unread.stderr]).toEqual([
      3,
      expect.stringContaining('has changed since the router read it'),
    ]);
    await provider.control.run('configure');
    await eventually(
      'the hijack is over',
      async () => !(await internet.show('route')).includes('208.65.153.0/24'),
    );
    for (const checkpoint of CHECKPOINTS) {
      const { status, output, result } = await exploreBy(checkpoint);
      expect(status, output).toBe(0);
      expect(result).toMatchObject({
        verdict: 'pass',
        leakingPrefixes: '0',
        acceptedPrefixes: '127',
        findings: [],
      });
    }
  },
);

test('--watch follows a router by its socket, through an included filter, a lost peering and a mend', async (context) => {
  needFork(context);
  // The limit leaves room for one witness at a time. The import table spares our peer a route refresh.
  const lab = await providerLab(
    context,
    PROVIDER.replace('import filter from_customer;', '$& import table on; import limit 2 action restart;'),
  );
  const [filter = ''] = /^filter [^]*?^}\n/m.exec(PROVIDER) ?? [];
  const included = join(dirname(lab.file), 'filters', 'customer.conf');
  mkdirSync(dirname(included));
  writeFileSync(included, filter);
  writeFileSync(lab.file, readFileSync(lab.file, 'utf8').replace(filter, 'include "filters/*.conf";\n'));
  await lab.control.run('configure');

  const watch = startCli([
    ...HURRIED,
    '--bird-socket',
    lab.socket,
    '--checkpoint',
    'fork',
    '--watch',
    '100ms',
  ]);
  await watch.printed(/"verdict":"fail"(.*\n.*"kind":"checkpoint"){2}/);
  writeFileSync(included, filter.replace(MISTAKE, ''));
  await watch.printed(/customer.conf has changed since/);
  await lab.control.run('configure');
  await watch.printed(/"verdict":"pass"/);
  await lab.control.run('disable customer');
  await watch.printed(/the peering customer is not established/);
  watch.child.kill('SIGINT');

  const { status, stdout } = await watch.ended;
  const results = parseJsonLines(stdout).filter(({ kind }) => kind === 'exploration');
  expect(results.slice(0, 3).map(({ verdict }) => verdict)).toEqual(['fail', 'unknown', 'pass']);
  expect(results[0]).toMatchObject({
    divergences: 0,
    findings: { 0: { filter: { file: included, line: 4 } } },
  });
  expect({ status, copies: copiesOf(lab.pid) }).toEqual({ status: 3, copies: [] });
});

test('the ROAs are those that the router has', async (context) => {
  needFork(context);
  // Behind a filter, as from an RPKI cache, the configuration alone does not tell what the table holds.
  const roas = `roa4 table signed;
    protocol static { roa4 { table signed; import where net.len = 22; };
      route 208.65.152.0/22 max 23 as 17557; route 208.1.0.0/20 max 24 as 17557; }`;
  const validating = PROVIDER.replace('filter from_customer {', `${roas}\n$&`).replace(
    MISTAKE,
    'if roa_check(signed, net, bgp_path.last) = ROA_VALID then accept;\n',
  );
  const lab = await providerLab(context, validating);
  for (const checkpoint of CHECKPOINTS) {
    const { result, output } = await explore('--bird-socket', lab.socket, '--checkpoint', checkpoint);
    expect(result, output).toMatchObject({ leakingPrefixes: '3', divergences: 0, unknowns: [] });
  }
});

test('killing explore at any stage leaves the router as it was, and no process or file behind', async (context) => {
  needFork(context);
  const lab = await providerLab(context);
  const before = await stateOf(lab);
  const named = (name: string, root: number) =>
    withDescendants([root]).find((pid) =>
      `${readProcessFile(pid, 'comm')} ${readProcessFile(pid, 'cmdline')}`.includes(name),
    );
  const stages: [string, string, (cli: number) => number | undefined][] = [
    ['fork', 'its supervisor starts', (pid) => named('supervisor.js', pid)],
    ['fork', 'the router is frozen', () => named('conan-frozen', lab.pid)],
    ['fork', 'a clone runs', () => named('conan-clone', lab.pid)],
    ['replay', 'a clone runs', (pid) => named('bird\n', pid)],
  ];
  for (const [checkpoint, stage, isReached] of stages) {
    const env = { TMPDIR: folderWith() };
    const { child } = startCli(
      [...HURRIED, '--bird-socket', lab.socket, '--checkpoint', checkpoint, '--watch', '1ms'],
      { env },
    );
    await eventually(stage, () => isReached(child.pid!));
    const started = withDescendants([child.pid!]);
    child.kill('SIGKILL');
    await eventually(`all has ended, after ${stage}`, () =>
      started.every((pid) => startOf(pid) === undefined),
    );
    expect({ state: await stateOf(lab), copies: copiesOf(lab.pid), files: readdirSync(env.TMPDIR) }).toEqual({
      state: before,
      copies: [],
      files: [],
    });
  }

  // Unless told otherwise only the supervisor, for which the router may wait, keeps its priority.
  const { child } = startCli([...FLAGS, '--bird-socket', lab.socket, '--checkpoint', 'fork', '--watch']);
  const policyOf = (script: string) => statOf(named(script, child.pid!) ?? 0)[SCHEDULING_POLICY];
  await eventually('the explorer is idle', () => policyOf('explorer.js') === IDLE);
  expect(policyOf('supervisor.js')).toBe(NORMAL);
});

test.for([
  [['--bird-socket', '/no/such.ctl'], /cannot reach BIRD's control socket: .*ENOENT \/no\/such.ctl/],
  [['--router', 'provider', '--out', '/no/such/run'], /no cluster is running into \/no\/such\/run/],
  [['--router', 'provider', '--bird-socket', 'bird.ctl'], /each name a router/],
  [['--bird-config', join(EXAMPLE, 'provider.conf'), '--checkpoint', 'fork'], /need a running router/],
] as const)('%j is bad input', async ([flags, cause]) => {
  const { status, stderr } = await explore(...flags);
  expect([status, stderr]).toEqual([2, expect.stringMatching(cause)]);
});
