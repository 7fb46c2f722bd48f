/** What is held against a cluster whose data a fault has damaged. */
import { expect, test } from 'vitest';
import { round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { needRuntime } from '../../support/needs.ts';

const damage = (context, steps, settings = {}) =>
  round(etcdCompose(needRuntime(context, 'local', 'etcd'), settings), 'local', steps);

const after = (faults) => `- { when: { after: 500ms }, inject: [${faults}] }\n`;

test.for([
  ['wipe: { node: n2 }', {}],
  ['flip-bit: { node: n2, path: "*.wal", offset: 300 }', { restart: 'always' }],
])('a member that stops after [%s] is right, and is named', async ([fault, member], context) => {
  const { result, output } = await damage(context, after(fault), { member: () => member });
  expect([result.verdict, result.stoppedByDamage.map(({ node }) => node)], output).toEqual(['pass', ['n2']]);
  expect(output).toContain('n2 stopped on its damaged data: ');
  expect(output).not.toContain('no member');
});

test('a cluster that such stops leave with no quorum is not judged', async (context) => {
  const flip = (node) => `flip-bit: { node: ${node}, path: "*.wal", offset: 300 }`;
  const { result, output } = await damage(context, after(`${flip('n1')}, ${flip('n2')}`));
  expect(result.verdict, output).toBe('unknown');
  expect(result.doubts.join()).toContain('damaged data stopped n1, n2, which leaves no quorum');
});

test('a cluster that serves without its data is a finding of that model', async (context) => {
  const { result, output } = await damage(context, after('wipe: { node: all }'));
  expect(result.verdict, output).toBe('fail');
  expect(new Set(result.findings.map(({ model }) => model))).toEqual(new Set(['damage']));
});

test("an undamaged member's death is still a crash", async (context) => {
  const steps =
    after('wipe: { node: n2 }') +
    after('restart: { node: n3, command: [sh, -c, "echo panic: boom; exit 2"] }');
  const { result, output } = await damage(context, steps);
  expect(
    result.findings.map(({ summary }) => summary),
    output,
  ).toEqual([expect.stringMatching(/^n3 crashed/)]);
});
