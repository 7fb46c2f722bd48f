/** The built-in loads on real etcd, as the kernel sees them. */
import { expect, test } from 'vitest';
import { fieldOf, readProcessFile } from '../../../runtime/host/process-table.ts';
import { untilItHappens } from '../../support/chance.ts';
import { round } from '../../support/cli.ts';
import { etcdCompose } from '../../support/etcd-compose.ts';
import { markedCluster, MEGABYTE, effectsIn, running, sampling } from '../../support/loads.ts';
import { needPrograms, needRuntime, RUNTIMES } from '../../support/needs.ts';

// The odd times tell these workers from any others on the machine.
const STEPS = `
- when: { after: 0 }
  inject:
    - cpu-load: { node: n1, percent: 90, for: 2001ms }
    - cpu-load: { node: n1, percent: 10, for: 1s }
    - memory-load: { node: n2, megabytes: 64, for: 2002ms }
    - disk-load: { node: n3, megabytes: 1, for: 1003ms }`;

const workerOf = (forMs: number) => running('node', `"forMs":${forMs}}`)[0];
const coresOf = (pid: number | 'self') => fieldOf(pid, 'status', 'Cpus_allowed_list');

/** As the process itself would read it, under either version of control groups. */
function memoryLimitOf(pid: number) {
  const read = (file: string) => readProcessFile(pid, `root/sys/fs/cgroup/${file}`);
  return Number(read('memory.max') || read('memory/memory.limit_in_bytes'));
}

/** The values in the order in which they were seen, without gaps or repeats. */
function changes(values: unknown[]) {
  return values.filter(Boolean).filter((value, index, all) => value !== all[index - 1]);
}

test.for(RUNTIMES)(
  'on %s, loads bear on their nodes, leave proof and are undone',
  async (runtime, context) => {
    const image = needRuntime(context, runtime, 'etcd');
    const { compose, pidOf } = markedCluster(image, runtime === 'docker' ? { mem_limit: '300m' } : {});
    const args = ['--system-faults', 'builtin'];
    const run = await sampling(round(compose, runtime, STEPS, { args }), () => ({
      nodeCores: coresOf(pidOf('n1')),
      workerCores: coresOf(workerOf(2001)),
      heldBytes: 1024 * Number(fieldOf(workerOf(2002), 'status', 'RssAnon') ?? 0),
      writtenBytes: Number(fieldOf(workerOf(1003), 'io', 'wchar') ?? 0),
      limit: memoryLimitOf(pidOf('n2')),
    }));
    expect(run.result.verdict, run.output).toBe('pass');
    expect(run.output).toContain('system faults are the built-in ones');

    const seen = (name: string) => run.samples.map((sample) => sample[name]);
    const core = changes(seen('workerCores')).at(-1);
    expect(core).toMatch(/^\d+$/);
    expect(changes(seen('nodeCores'))).toEqual(changes([coresOf('self'), core, coresOf('self')]));
    expect(Math.max(...seen('heldBytes'))).toBeGreaterThan(64 * MEGABYTE);
    expect(Math.max(...seen('writtenBytes'))).toBeGreaterThanOrEqual(MEGABYTE);
    if (runtime === 'docker') {
      expect(changes(seen('limit'))).toEqual([300, 236, 300].map((size) => size * MEGABYTE));
    }
    expect([2001, 2002, 1003].map(workerOf).filter(Boolean)).toEqual([]);

    const effects = (kind: string) => effectsIn(run.trace).filter(({ fault }) => fault === kind);
    expect(effects('cpu-load')).toMatchObject([{ touched: 0 }, { by: 'builtin', unit: 'cpu-ms' }]);
    expect(effects('cpu-load')[1].touched).toBeGreaterThan(0);
    expect(effects('memory-load')).toMatchObject([{ by: 'builtin', unit: 'byte', touched: 64 * MEGABYTE }]);
    expect(effects('disk-load')[0].touched).toBeGreaterThanOrEqual(MEGABYTE);
  },
);

test.for(RUNTIMES)(
  'on %s, a disk stall stops the writes of a leader, and deposes it',
  async (runtime, context) => {
    const compose = etcdCompose(needRuntime(context, runtime, 'etcd'));
    needPrograms(context, 'strace');
    const steps = '- { when: { after: 0 }, inject: [disk-stall: { node: leader, for: 2500ms }] }';
    // A busy machine can depose the leader before the stall has taken hold.
    const { trace, history, log } = await untilItHappens(async () => {
      const run = await round(compose, runtime, steps);
      const [{ node, heldMs, touched, unit }] = effectsIn(run.trace);
      expect([run.status, unit, touched > 0], run.output).toEqual([0, 'sync', true]);
      return run.trace.findLast(({ point, ms }) => point === 'leader' && ms < heldMs).node === node && run;
    });
    const [{ node, heldMs }] = effectsIn(trace);
    expect(log(node)).toMatch(/sync duration of \d[\d.]*s|slow fdatasync/);
    // The record of its end can come seconds after the stall's, once the tracer's container is gone.
    const served = history.filter(
      (event) =>
        event.node === node && event.type === 'ok' && event.ms > heldMs + 1000 && event.ms < heldMs + 2500,
    );
    expect(served.filter(({ f }) => f !== 'read')).toEqual([]);
    expect(
      trace.some(({ point, node: other, ms }) => point === 'leader' && other !== node && ms > heldMs),
    ).toBe(true);
  },
);
