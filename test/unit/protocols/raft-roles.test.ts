import { describe, expect, test } from 'vitest';
import { dcfCodec } from '../../../codecs/dcf/index.ts';
import type { Message, MessageClass } from '../../../model/message.ts';
import type { StateChange } from '../../../model/records/trace.ts';
import { RaftRoles } from '../../../protocols/raft/roles.ts';
import { feed, messagesIn } from '../../support/codecs.ts';
import { DCF_CAPTURES, dcfCaptures } from '../../support/dcf-captures.ts';
import { readJsonLines } from '../../support/files.ts';

function watch() {
  const changes: StateChange[] = [];
  const roles = new RaftRoles((change) => changes.push(change));
  /** Shows the tracker one message, and returns the points that it reported. */
  const send = (node: string, messageClass: MessageClass, term: number, more: Partial<Message> = {}) => {
    const plain = {
      type: '',
      group: '1',
      sender: '',
      receiver: '',
      rejected: false,
      entries: [],
      fields: {},
    };
    roles.observe(node, { ...plain, class: messageClass, term: BigInt(term), ...more });
    return changes.splice(0).map(({ point }) => point);
  };
  return { roles, changes, send };
}

describe('where a pre-vote carries the next term', () => {
  test('an election is reported once, however many peers hear of it', () => {
    const { roles, send } = watch();
    expect([send('a', 'pre-vote', 2), send('a', 'pre-vote', 2), send('b', 'pre-vote-reply', 2)]).toEqual([
      ['pre-vote'],
      [],
      [],
    ]);
    expect([send('a', 'vote', 2), send('a', 'vote', 2)]).toEqual([['term', 'election'], []]);
    expect([send('a', 'append', 2), send('a', 'heartbeat', 2)]).toEqual([['leader'], []]);
    expect([roles.leaderOf(), roles.leads('a'), roles.leads('b')]).toEqual(['a', true, false]);
  });

  test('a leader is deposed by a higher term of its own, and by no late or forwarded message', () => {
    const { roles, send } = watch();
    send('a', 'heartbeat', 2);
    send('a', 'pre-vote', 2);
    send('a', 'pre-vote-reply', 3);
    send('a', 'proposal', 0);
    expect(roles.leads('a')).toBe(true);
    expect(send('a', 'append-reply', 3, { rejected: true })).toEqual(['step-down', 'term', 'rejection']);
    expect([send('a', 'append', 2), roles.leads('a')]).toEqual([[], false]);
  });

  test.for([3, 1])('a leader of term 3 that restarts without its data can win term %i', (term) => {
    const { roles, send } = watch();
    send('a', 'vote', 3);
    send('a', 'heartbeat', 3);
    roles.restarted('a');
    expect([send('a', 'heartbeat', 3), roles.leads('a')]).toEqual([[], false]);
    expect([send('a', 'vote', term), send('a', 'append', term)]).toEqual([['term', 'election'], ['leader']]);
    expect([send('a', 'vote', term), roles.statusOf('a')]).toEqual([[], { role: 'leader', term: `${term}` }]);
  });
});

describe('where messages state the role, and groups share a transport', () => {
  const follower = { isFromFollower: true };

  test.for(['pre-vote', 'other'] as const)(
    'a leader that resigns in its term shows by its %s',
    (messageClass) => {
      const { roles, send } = watch();
      send('a', 'heartbeat', 2);
      expect(send('a', messageClass, 1, follower)).not.toContain('step-down');
      expect(send('a', messageClass, 2, follower)).toContain('step-down');
      expect([send('a', 'append', 2), roles.leads('a')]).toEqual([[], false]);
    },
  );

  test('each group has its own terms and leader, and the first by name stands for the cluster', () => {
    const { roles, send } = watch();
    send('b', 'heartbeat', 7, { group: '10' });
    send('a', 'heartbeat', 2, { group: '2' });
    expect(send('a', 'other', 7, { group: '10', ...follower })).toEqual(['term']);
    expect([roles.leaderOf(), roles.leads('a'), roles.leads('a', 'unknown')]).toEqual(['a', true, true]);
    expect([roles.leads('a', '10'), roles.leads('b', '10')]).toEqual([false, true]);
    roles.restarted('b');
    expect(roles.leads('b', '10')).toBe(false);
  });

  test.for(['plain', 'faults', 'batch'])(
    'the leaders in the %s capture are those that DCF announced',
    (folder) => {
      const { roles, changes } = watch();
      const timed = dcfCaptures(folder).flatMap(({ dialer, expected }) =>
        messagesIn(feed(dcfCodec.open().dialer, dialer)).map((message, place) => ({
          message,
          ms: expected[place].atMs,
        })),
      );
      for (const { message } of timed.sort((a, b) => a.ms - b.ms)) roles.observe(message.sender, message);

      const announced = readJsonLines(DCF_CAPTURES, folder, 'nodes.jsonl').filter(
        ({ event, role }) => event === 'role' && role === 1,
      );
      const seen = changes.filter(({ point }) => point === 'leader');
      expect(seen.length).toBeGreaterThan(1);
      expect(seen.map(({ group, node }) => `${group} ${node}`).sort()).toEqual(
        announced.map(({ stream, node }) => `${stream} ${node}`).sort(),
      );
    },
  );
});
