/** The oracle on real processes: raft-kv, whose members are asked for their own copy in place of a proper read. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, round } from '../../support/cli.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needRuntime } from '../../support/needs.ts';
import { RAFT_KV_PLUGIN } from '../../support/raft-kv.ts';

const EXAMPLE = join(ROOT, 'examples/raft-kv');

const PLUGIN = `import example from ${JSON.stringify(join(EXAMPLE, 'plugin.mjs'))};
export default (toolkit) => {
  const { target } = example(toolkit);
  const connect = (settings) => {
    const client = target.connect(settings);
    return { ...client, read: async (key) => (await client.readOwnCopy(key))[key] ?? null };
  };
  return { target: { ...target, connect } };
};`;

const HOLD_APPENDS = `
  - when: { at: before-follower-receive, message: append, to: follower-1 }
    times: 5
    inject: [{ delay: 200ms }]`;

test('reads from a trailing follower are found stale, in the round and again by check', async (context) => {
  needRuntime(context, 'local', 'raft-kv');
  const folder = folderWith({
    'plugin.mjs': PLUGIN,
    'cluster.yml': readFileSync(join(EXAMPLE, 'cluster.yml')),
  });
  const { status, result, history, out } = await round(join(folder, 'cluster.yml'), 'local', HOLD_APPENDS, {
    args: RAFT_KV_PLUGIN,
  });
  expect([status, result.findings]).toMatchObject([
    1,
    [{ check: 'linearizability', model: expect.any(String) }],
  ]);

  const [{ summary, evidence }] = result.findings;
  expect(summary).toContain('stale read');
  const read = evidence.examples[0].operations.findLast(({ f }: { f: string }) => f === 'read');
  expect(history[read.endLine - 1]).toMatchObject({ type: 'ok', f: 'read', node: read.node, ms: read.endMs });

  const again = await cli(['check', out, '--json']);
  expect([again.status, JSON.parse(again.stdout).findings]).toEqual([1, result.findings]);
  const alone = await cli(['check', join(out, 'history.jsonl')]);
  expect([alone.status, alone.stdout]).toEqual([1, expect.stringContaining(summary)]);
});
