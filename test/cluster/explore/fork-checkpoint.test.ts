/** The fork of a real BIRD: what a clone can and cannot reach, and what becomes of the router when its tracer dies. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, type TestContext } from 'vitest';
import { createBirpc } from 'birpc';
import { readProcessFile, startOf } from '../../../runtime/host/process-table.ts';
import { requireProgram } from '../../../runtime/host/programs.ts';
// The supervisor is a process of its own, which runs the built code.
import { SupervisorClient } from '../../../dist/explore/live/fork/supervisor-client.js';
import { RouteTester } from '../../../explore/clone/route-tester.ts';
import { forkCheckpoint } from '../../../explore/live/fork/index.ts';
import type { SupervisorApi } from '../../../explore/live/fork/supervisor.ts';
import { eventually, PEERS, routeFrom, type Lab } from '../../support/bird-lab.ts';
import { folderWith, ROOT } from '../../support/files.ts';
import { needPrograms } from '../../support/needs.ts';
import { copiesOf, needFork, PROVIDER, providerLab, stateOf } from '../../support/routers.ts';

const HIJACK = routeFrom('customer', '208.65.153.0/24');
const HIJACKED = {
  isAccepted: true,
  isBest: true,
  exportedTo: [{ protocol: 'internet', path: '3491 17557' }],
};
const neighbours = Object.values(PEERS).map(({ address }) => address);

async function checkpointOf(context: TestContext, { pid }: Lab, isIdle = false) {
  needFork(context);
  const supervisor = new SupervisorClient();
  onTestFinished(() => supervisor.close());
  return forkCheckpoint(supervisor, { pid, neighbours, isIdle });
}

function descriptorsOf(pid: number) {
  return readdirSync(`/proc/${pid}/fd`).map((number) => readlinkSync(`/proc/${pid}/fd/${number}`));
}

test("a clone reaches no peer, nor the kernel's table, nor the router's files", async (context) => {
  const kernel = 'protocol kernel { ipv4 { export all; }; }';
  const lab = await providerLab(context, `${PROVIDER}\n${kernel}`);
  const observe = async () => [await stateOf(lab), await lab.kernelRoutes(), lab.log()];
  const heard: unknown[] = [];
  await eventually('the routes are installed', async () =>
    (await lab.kernelRoutes()).includes('208.65.152.0/22'),
  );
  const before = await observe();
  lab.internet.speaker.onUpdate = ({ announced }) =>
    heard.push(...announced.filter(({ prefix }) => prefix.length === 24));

  const checkpoint = await checkpointOf(context, lab);
  // As when a service manager signals all that is in the router's control group.
  process.kill(checkpoint.frozen.pid, 'SIGTERM');
  const clone = await checkpoint.clone('customer');
  for (const pid of [checkpoint.frozen.pid, clone.pid]) {
    expect(descriptorsOf(pid).filter((each) => descriptorsOf(lab.pid).includes(each))).toEqual([]);
  }
  expect(await new RouteTester(clone, 'customer', ['master4']).outcomeOf(HIJACK)).toEqual(HIJACKED);
  await clone.control.run('mrt dump table master4 to "/../../table.mrt"');
  expect(existsSync(join(clone.folder, 'table.mrt'))).toBe(true);

  // A BIRD that shuts down tells its peers, takes its routes out of the kernel, and deletes its control socket.
  await clone.control.run('down');
  await eventually('the clone has ended', () => startOf(clone.pid) === undefined);
  await clone.close();
  await checkpoint.release();
  expect(await observe()).toEqual(before);
  expect({ heard, hasSocket: existsSync(lab.socket), copies: copiesOf(lab.pid) }).toEqual({
    heard: [],
    hasSocket: true,
    copies: [],
  });
});

test('a clone keeps its peerings though forked mid-message, past the hold time, and through an interface scan', async (context) => {
  const hasty = PROVIDER.replace('protocol device {}', 'protocol device { scan time 1; }').replace(
    'local as 3491;',
    '$& hold time 6;',
  );
  const lab = await providerLab(context, hasty);
  const late = routeFrom('internet', '198.51.100.0/24', 64502);
  const bytesRead = () => Number(/^rchar: (\d+)/m.exec(readProcessFile(lab.pid, 'io'))?.[1]);
  const [update, readBefore] = [lab.internet.speaker.encode(late), bytesRead()];
  lab.internet.stream.write(update.subarray(0, 30));
  // Our own keepalives must wait, or they would land inside the UPDATE.
  lab.internet.stream.pause();
  await eventually('the router has read the half', () => bytesRead() >= readBefore + 30);
  const checkpoint = await checkpointOf(context, lab);
  const frozenAt = performance.now();
  lab.internet.stream.write(update.subarray(30));
  lab.internet.stream.resume();
  await eventually('the hold time has passed', () => performance.now() > frozenAt + 6100);

  const clone = await checkpoint.clone('customer');
  await eventually('the clone has scanned', async () =>
    (await clone.control.run('show interfaces')).some((line) => line.startsWith('conan')),
  );
  expect(await new RouteTester(clone, 'customer', ['master4']).outcomeOf(HIJACK)).toEqual(HIJACKED);
  const fresh = routeFrom('internet', '192.0.2.0/24', 64501);
  expect(await new RouteTester(clone, 'internet', ['master4']).accepted([fresh])).toEqual(new Set([fresh]));
  expect((await clone.control.run('show route')).join()).not.toContain('198.51.100.0/24');
  expect(await lab.show('route protocol internet')).toContain('198.51.100.0/24');
});

test('the router outlives a supervisor that is killed at any of its steps, and no copy runs on', async (context) => {
  needFork(context);
  needPrograms(context, 'strace');
  const lab = await providerLab(context);
  const before = await stateOf(lab);
  /** strace kills the supervisor as it is about to make its `step`th ptrace call. Returns whether a child had been born. */
  const dieAt = async (step: number) => {
    const zombies = copiesOf(lab.pid).length;
    const child = fork(join(ROOT, 'dist/explore/live/fork/supervisor.js'), {
      execPath: requireProgram('strace'),
      execArgv: [
        '-o',
        '/dev/null',
        '-e',
        'trace=ptrace',
        '-e',
        `inject=ptrace:signal=KILL:when=${step}`,
        process.execPath,
      ],
      serialization: 'advanced',
      env: { TMPDIR: folderWith() },
    });
    const supervisor = createBirpc<SupervisorApi>(
      {},
      { post: (data) => child.send(data), on: (take) => child.on('message', take) },
    );
    void supervisor.freeze.asEvent({ pid: lab.pid, neighbours, isIdle: false });
    expect((await once(child, 'exit'))[1]).toBe('SIGKILL');
    expect(await stateOf(lab), `after step ${step}`).toBe(before);
    await eventually('no copy runs', () => copiesOf(lab.pid).every((state) => state === 'Z'));
    return copiesOf(lab.pid).length > zombies;
  };
  // From the first call until well after the router is let go, which is six calls after the child's birth.
  for (let step = 1, sinceBirth = 0; sinceBirth < 10; step++) {
    expect(step).toBeLessThan(100);
    if (await dieAt(step)) sinceBirth++;
  }
  await (await checkpointOf(context, lab)).release();
  expect(copiesOf(lab.pid)).toEqual([]);
});
