/** The ChaosBlade adapter against a stand-in that replays the real program's replies. */
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { callBlade, findBlade, remedyFor } from '../../../runtime/nemeses/chaosblade/blade.ts';
import { create, destroy, destroyRecorded } from '../../../runtime/nemeses/chaosblade/experiment.ts';
import { startLoad } from '../../../runtime/nemeses/chaosblade/loads.ts';
import { filtersOf } from '../../../runtime/nemeses/chaosblade/network.ts';
import { wire } from '../../../runtime/network/wiring.ts';
import { idleProcess, REPLIES, standIn } from '../../support/blade.ts';
import { folderWith } from '../../support/files.ts';

const CPU = ['cpu', 'fullload', '--cpu-count', '1', '--cpu-percent', '50'];
const DELAY = ['network', 'delay', '--time', '1', '--interface', 'eth0'];

/** A process stands for a container, and its control group for the container's id. */
function container() {
  const child = idleProcess();
  return { child, pid: child.pid, id: readFileSync(`/proc/${child.pid}/cgroup`, 'utf8').split('\n')[0] };
}

function planOf(words: string[], { id, pid } = container()) {
  return { container: { id, pid }, words, forMs: 2500 };
}

const recordsIn = (folder: string) => readdirSync(join(folder, 'experiments'));

describe('replies', () => {
  test.for(['created', 'destroyed', 'destroyed-again'])('%s is a success', async (name) => {
    await expect(callBlade(standIn(REPLIES[name]).blade, [])).resolves.toBeUndefined();
  });

  test.for([
    ['no-netem', 'blade says: Error: Failed to find specified qdisc. exit status 2'],
    ['no-container', 'blade says: invalid parameter `container-id`, can not find container by id'],
    ['bad-flag', 'blade says: unknown flag: --nonsense'],
  ])('%s is a failure that gives the cause', async ([name, message]) => {
    await expect(callBlade(standIn(REPLIES[name]).blade, [])).rejects.toMatchObject({ message });
  });

  // The next three replies are made from ChaosBlade's source, since the real program did not give them here.
  test('a success with an error is a failure', async () => {
    const stdout = '{"code":200,"success":true,"error":"chaos_os process not found","result":"a1"}';
    await expect(callBlade(standIn({ ...REPLIES.created, stdout }).blade, [])).rejects.toThrow('not found');
  });

  test("an engine that refuses blade's version of the API has a remedy of its own", async () => {
    const error =
      'Error response from daemon: client version 1.24 is too old. Minimum supported API version is 1.44';
    const refused = {
      status: 1,
      stdout: '',
      stderr: JSON.stringify({ code: 63_067, success: false, error }),
    };
    const remedyAfter = (reply) => callBlade(standIn(reply).blade, []).catch(remedyFor);
    expect(await remedyAfter(refused)).toContain('"min-api-version": "1.24"');
    expect(await remedyAfter(REPLIES['no-container'])).toContain('run as root');
  });

  test('a call that finds the database locked is made again', async () => {
    const stderr = '{"code":67001,"success":false,"error":"database is locked"}';
    const { blade, calls } = standIn({ status: 1, stdout: '', stderr }, REPLIES.destroyed);
    await callBlade(blade, ['destroy', 'a1']);
    expect(calls()).toHaveLength(2);
  });
});

test('blade is found through a link, and told from other programs of that name', () => {
  const { blade, folder } = standIn();
  const onPath = folderWith();
  vi.stubEnv('PATH', onPath);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(findBlade).toThrow('blade is not on PATH');
  symlinkSync(blade, join(onPath, 'blade'));
  expect(findBlade()).toBe(blade);
  rmSync(join(folder, 'bin/nsexec'));
  expect(findBlade).toThrow('has no bin/nsexec beside it');
});

describe('an experiment', () => {
  test('is on record before it starts, has a timeout, and is destroyed by its id', async () => {
    const { blade, folder, calls } = standIn(REPLIES.created, REPLIES.destroyed);
    const experiment = await create({ blade, folder }, planOf(CPU));
    const { uid } = experiment;
    await destroy(experiment);
    const flags = ['--container-id', experiment.container.id, '--uid', uid, '--timeout', '18'];
    expect(calls()).toEqual([
      { args: ['create', 'cri', ...CPU, ...flags], recorded: [`${uid}.json`] },
      { args: ['destroy', uid], recorded: [`${uid}.json`] },
    ]);
    expect(recordsIn(folder)).toEqual([]);
  });

  test("is refused if the container's process id is a stranger's here", async () => {
    const { blade, folder, calls } = standIn();
    const stranger = { ...container(), id: 'f'.repeat(64) };
    await expect(create({ blade, folder }, planOf(DELAY, stranger))).rejects.toThrow("out of blade's reach");
    expect(calls()).toEqual([]);
  });

  test.for([
    ['no-netem', 'no-queue-to-destroy', 'qdisc'],
    ['bad-flag', 'unknown-uid', 'unknown flag'],
  ])('that fails with %s is destroyed, and keeps its own cause', async ([creation, destruction, cause]) => {
    const { blade, folder, calls } = standIn(REPLIES[creation], REPLIES[destruction]);
    await expect(create({ blade, folder }, planOf(DELAY))).rejects.toThrow(cause);
    expect(calls().map(({ args }) => args[0])).toEqual(['create', 'destroy']);
    expect(recordsIn(folder)).toEqual([]);
  });

  test('stays on record while its queue cannot be removed', async () => {
    const { blade, folder } = standIn(REPLIES.created, REPLIES['bad-flag'], REPLIES.destroyed);
    await expect(destroy(await create({ blade, folder }, planOf(DELAY)))).rejects.toThrow('unknown flag');
    expect(recordsIn(folder)).toHaveLength(1);
    await destroyRecorded(folder);
    expect(recordsIn(folder)).toEqual([]);
  });

  test('whose container is gone is not aimed at its old process id, but loses its own processes', async () => {
    const { blade, folder, calls } = standIn(REPLIES.created);
    const target = container();
    const { uid } = await create({ blade, folder }, planOf(CPU, target));
    const [worker, bystander] = [idleProcess(`--uid=${uid}`), idleProcess('grep', uid)];
    target.child.kill();
    await once(target.child, 'exit');
    await Promise.all([destroyRecorded(folder), once(worker, 'exit')]);
    expect(calls()).toHaveLength(1);
    expect([worker.signalCode, bystander.signalCode]).toEqual(['SIGKILL', null]);
  });
});

describe('a load', () => {
  function engineContainer() {
    const { id, pid } = container();
    return {
      inspect: async () => ({ Id: id, State: { Running: true, Pid: pid }, HostConfig: { Memory: 0 } }),
    };
  }

  test('whose worker died is no load, though blade reports success', async () => {
    const { blade, folder, calls } = standIn(REPLIES['dead-worker'], REPLIES.destroyed);
    const load = { kind: 'disk-load', node: 'n1', megabytes: 1, forMs: 1000 };
    await expect(startLoad({ blade, folder }, engineContainer(), load)).rejects.toThrow('ended at once');
    expect(calls()[0].args.join(' ')).toContain(`disk burn --write --size 1 --path ${folder}/`);
    expect(recordsIn(folder)).toEqual([]);
  });

  test('on memory is never left to blade without a limit, where it would aim at the whole machine', async () => {
    const { blade, folder, calls } = standIn();
    const load = { kind: 'memory-load', node: 'n1', megabytes: 100, forMs: 1000 };
    await expect(startLoad({ blade, folder }, engineContainer(), load)).rejects.toThrow('memory limit');
    expect(calls()).toEqual([]);
  });
});

test("the filters name the proxy and the node's own link ports, on each network", () => {
  const members = ['1', '2', '3'].map((name) => ({ name, peers: [{ port: 2380 }] }));
  const addressesOf = (host: string) =>
    new Map([['a', `10.0.1.${host}`], ...(host === '3' ? [] : [['b', `10.0.2.${host}`]])]);
  const { links } = wire(members, addressesOf, addressesOf('9'));
  expect([...filtersOf('2', links)].map(([address, flags]) => `${address}: ${flags.join(' ')}`)).toEqual([
    '10.0.1.2: --destination-ip 10.0.1.9 --remote-port 20003,20005 --local-port 20000,20007',
    '10.0.2.2: --destination-ip 10.0.2.9 --remote-port 20004 --local-port 20001',
  ]);
});
