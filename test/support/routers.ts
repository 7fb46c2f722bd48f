import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';
import { statOf, withDescendants } from '../../runtime/host/process-table.ts';
import { BirdControl } from '../../explore/clone/control.ts';
import { findRouterInRun } from '../../explore/live/discovery/router-in-run.ts';
import { eventually, routeFrom, startLab, type Lab } from './bird-lab.ts';
import { startCli } from './cli.ts';
import { folderWith, ROOT } from './files.ts';
import { needPrograms, needRuntime } from './needs.ts';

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
  const state = `${await show('route all')}\n${await show('protocols all')}`;
  // BIRD works out each time of day anew from two clocks, so its last digit wavers.
  return state.replace(/.* timer: .*|(?<=:\d\d)\.\d{3}/g, '');
}

/** The state letter of each process that descends from the router: `Z` for one that is dead but not reaped. */
export function copiesOf(router: number) {
  return withDescendants([router])
    .slice(1)
    .map((pid) => statOf(pid)[0]);
}

/** Starts `up`, and gives a way to ask each of its routers. */
export async function routersUp(context: TestContext, compose: string, runtime: string, ...flags: string[]) {
  const env = { BIRD_IMAGE: needRuntime(context, runtime, 'bird') };
  context.skip(
    runtime === 'docker' && process.getuid?.() !== 0,
    "needs root, to reach a container's control socket",
  );
  const out = join(folderWith(), 'out');
  const up = startCli(['up', '--compose', compose, '--runtime', runtime, '--out', out, ...flags], { env });
  const router = async (name: string) => {
    const { pid, socket } = await eventually(`${name} runs`, async () => {
      if (up.child.exitCode !== null) throw new Error((await up.ended).output);
      return findRouterInRun(name, out).catch(() => undefined);
    });
    const control = new BirdControl(connect(socket));
    const show = async (what: string) => (await control.run(`show ${what}`)).join('\n');
    const learns = (text: string) =>
      eventually(`${name} shows ${text}`, async () => (await show('route all')).includes(text));
    return { pid, control, show, learns };
  };
  return { ...up, out, router };
}
