/** The built `up` on `local`, around two members that the benchmark plays. */
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { readProcessFile, withDescendants } from '../../runtime/host/process-table.ts';
import { Peers } from './etcd-peers.ts';
import { enter, type Member } from './member.ts';
import { addressIn, agentOf, until, type Workbench } from './processes.ts';

const FLAGS = '--runtime local --compose bench/support/cluster.yml --faults bench/support/armed.yml'.split(
  ' ',
);

export interface OurProxy {
  readonly peers: Peers;
  readonly pids: { readonly agent: number; readonly command: number };
  /** Waits until this many messages in all have been judged and written to the trace's file. */
  traced(messages: number): Promise<unknown>;
}

export async function startOurProxy(bench: Workbench): Promise<OurProxy> {
  const out = join(bench.folder, 'out');
  const command = bench.start(process.execPath, ['dist/cli/main.js', 'up', ...FLAGS, '--out', out], {
    stdio: 'ignore',
  }).pid;
  const agent = await until('the agent to start', () => agentOf(command));
  const memberOf = async (name: string): Promise<Member> => {
    const isIt = (pid: number): boolean =>
      readProcessFile(pid, 'comm') === 'sleep\n' && readProcessFile(pid, 'root/etc/hostname').trim() === name;
    const pid = await until(`${name} to start`, () => withDescendants([command]).find(isIt));
    return enter(bench, agent, pid, addressIn(pid, name));
  };
  const count = messageCounter(join(out, 'trace.jsonl'));
  return {
    peers: await Peers.listen({ leader: await memberOf('leader'), follower: await memberOf('follower') }),
    pids: { command, agent },
    traced: (messages) => until(`a trace of ${messages} messages`, async () => (await count()) === messages),
  };
}

/** Each call reads only the whole lines that the trace has gained. */
function messageCounter(path: string): () => Promise<number> {
  let [position, messages] = [0, 0];
  return async () => {
    const gained = await buffer(createReadStream(path, { start: position }));
    const lines = gained.subarray(0, gained.lastIndexOf('\n') + 1);
    position += lines.length;
    return (messages += lines.toString().split('"kind":"message"').length - 1);
  };
}
