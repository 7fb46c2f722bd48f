/**
 * What a round costs: beside the bare cluster, in a campaign, and in memory over many rounds.
 * npm run bench -- rounds [cost] [campaign] [--turns 15] [--rounds 1000] [--compose FILE] [-- FLAGS OF FUZZ]
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { measureCampaign } from './campaign.ts';
import { measureCost } from './cost.ts';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    turns: { type: 'string', default: '15' },
    rounds: { type: 'string', default: '1000' },
    compose: { type: 'string', default: 'examples/etcd/cluster.yml' },
  },
});
const parts = positionals.filter((word) => word === 'cost' || word === 'campaign');
const fuzzFlags = positionals.slice(parts.length);
const isWanted = (part: 'cost' | 'campaign'): boolean => parts.length === 0 || parts.includes(part);

const folder = mkdtempSync(join(tmpdir(), 'conan-bench-'));
try {
  if (isWanted('cost')) await measureCost(Number(values.turns), folder);
  if (isWanted('campaign')) {
    await measureCampaign(['--compose', values.compose, '--rounds', values.rounds, ...fuzzFlags], folder);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
