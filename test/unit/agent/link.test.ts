// The calls between the command and the agent, over streams that cut the bytes anywhere.
import { PassThrough, Transform } from 'node:stream';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Link } from '../../../agent/link.ts';
import { SEEDED, splittings } from '../../support/codecs.ts';

function cutInto(lengths: number[]) {
  let turn = 0;
  return new Transform({
    readableObjectMode: true,
    transform(bytes, _, done) {
      for (let at = 0; at < bytes.length;) {
        this.push(bytes.subarray(at, (at += lengths[turn++ % lengths.length])));
      }
      done();
    },
  });
}

/** `hosts` has the agent's line to the command for each session so far. */
function linked(agentApi: object, [down, up] = [new PassThrough(), new PassThrough()]) {
  const [command, agent, hosts] = [new Link(up, down), new Link(down, up), []];
  void command.listen();
  void agent.listen((join) => hosts.push(join(agentApi)));
  return { command, hosts };
}

test('arguments and answers arrive as they were sent, however the streams are split', async () => {
  const values = fc.array(fc.oneof(fc.string({ unit: 'binary' }), fc.uint8Array(), fc.double()));
  const property = fc.asyncProperty(fc.array(values), splittings, async (calls, lengths) => {
    const { command } = linked({ echo: (...all) => all }, [cutInto(lengths), cutInto(lengths)]);
    const agent = command.open({});
    const plain = (value) => (value instanceof Uint8Array ? [...value] : value === 0 ? 0 : value);
    const answers = await Promise.all(calls.map((call) => agent.echo(...call)));
    expect(answers.map((answer) => answer.map(plain))).toEqual(calls.map((call) => call.map(plain)));
  });
  await fc.assert(property, SEEDED);
});

test('what a call throws arrives as an error', async () => {
  const { command } = linked({ fail: () => Promise.reject(new Error('no quorum')) });
  await expect(command.open({}).fail()).rejects.toEqual(new Error('no quorum'));
});

test('a call from a session that is over reaches nobody', async () => {
  const { command, hosts } = linked({ open: () => undefined });
  const [first, second] = [vi.fn(), vi.fn()];
  const earlier = command.open({ kill: first });
  await earlier.open();
  earlier.$close();
  void hosts[0].kill('between the sessions');
  await command.open({ kill: second }).open();
  void hosts[0].kill('late');
  await hosts[1].kill('in time');
  expect([first.mock.calls, second.mock.calls]).toEqual([[], [['in time']]]);
});

test('sessions that are open at once reach only their own side', async () => {
  const { command, hosts } = linked({ open: () => undefined });
  const [first, second] = [vi.fn(), vi.fn()];
  const agents = [command.open({ kill: first }), command.open({ kill: second })];
  await Promise.all(agents.map((agent) => agent.open()));
  await Promise.all([hosts[1].kill('n2'), hosts[0].kill('n1')]);
  agents[1].$close();
  await hosts[0].kill('n3');
  expect([first.mock.calls, second.mock.calls]).toEqual([[['n1'], ['n3']], [['n2']]]);
});

test('once the other side is gone, open calls and those of later sessions fail', async () => {
  const { command } = linked({ hang: () => new Promise(() => undefined) });
  const hanging = command.open({}).hang();
  await new Promise(setImmediate);
  command.close(new Error('the proxy stopped'));
  await expect(hanging).rejects.toThrow('the proxy stopped');
  await expect(command.open({}).hang()).rejects.toThrow('closed');
});
