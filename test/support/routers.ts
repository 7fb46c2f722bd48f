import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { TestContext } from 'vitest';
import { statOf, withDescendants } from '../../compose/process-table.ts';
import { routeFrom, startLab } from './bird-lab.ts';
import type { Lab } from './bird-lab.ts';
import { ROOT } from './files.ts';
import { needPrograms } from './needs.ts';

export const EXAMPLE = join(ROOT, 'examples/bird');
export const PROVIDER = readFileSync(join(EXAMPLE, 'provider.conf'), 'utf8');

export function needFork(context: TestContext) {
  context.skip(process.arch !== 'x64', 'needs x86-64, as the fork checkpoint does');
}

/** The provider, with the customer's own route and YouTube's. */
export async function providerLab(context: TestContext, configuration = PROVIDER) {
  needPrograms(context, 'bird');
  const lab = await startLab(configuration);
  onTestFinished(() => lab.stop());
  await lab.customer.announce([routeFrom('customer', '203.99.0.0/18')]);
  await lab.internet.announce([routeFrom('internet', '208.65.152.0/22', 36561)]);
  return lab;
}

/** Its routes and peerings, with their times and counters, less the timers that always run. */
export async function stateOf({ show }: Pick<Lab, 'show'>) {
  return `${await show('route all')}\n${await show('protocols all')}`.replace(/.* timer: .*/g, '');
}

/** The state letter of each process that descends from the router: `Z` for one that is dead but not reaped. */
export function copiesOf(router: number) {
  return withDescendants([router])
    .slice(1)
    .map((pid) => statOf(pid)[0]);
}
