/** Looks at loads from outside, through /proc, where the processes of both runtimes show. */
import { randomUUID } from 'node:crypto';
import { allProcesses, readProcessFile } from '../../runtime/host/process-table.ts';
import { etcdCompose } from './etcd-compose.ts';

export const MEGABYTE = 2 ** 20;

/** The processes of this program that have all these texts on their command lines. */
export function running(program: string, ...texts: string[]) {
  return allProcesses().filter(
    (pid) =>
      readProcessFile(pid, 'comm') === `${program}\n` &&
      texts.every((text) => readProcessFile(pid, 'cmdline').includes(text)),
  );
}

/** Three etcd members, whose processes can be told from those of any other cluster. */
export function markedCluster(image: string, member = {}) {
  const token = randomUUID();
  return {
    compose: etcdCompose(image, { flags: () => `--initial-cluster-token ${token}`, member: () => member }),
    pidOf: (node: string) => running('etcd', token, `--name\0${node}\0`)[0],
  };
}

/** The end records of a trace's system faults. */
export function effectsIn(trace: { kind: string; phase?: string }[]) {
  return trace.filter(({ kind, phase }) => kind === 'fault' && phase === 'end');
}

/** Takes samples until `work` is done, and gives its result and all of them. */
export async function sampling(work: Promise<object>, sample: () => object) {
  const samples = [];
  const timer = setInterval(() => samples.push(sample()), 100);
  return { ...(await work.finally(() => clearInterval(timer))), samples };
}
