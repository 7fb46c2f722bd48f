// Roles where the wire may not show them: from the members' status and points, and the handover to the wire.
import { expect, test } from 'vitest';
import { plainMessage } from '../../../codecs/codec.ts';
import { Roles } from '../../../protocols/roles.ts';

/** Plays lines such as "n1 logs leader", "n1 leads 2", "n1 follows 3", "n1 dies" and "n1 sends append 2". */
function play(visibility, ...lines: string[]) {
  const told: string[] = [];
  const roles = new Roles({ roles: visibility }, ({ node, point }) => {
    if (['leader', 'step-down'].includes(point)) told.push(`${node} ${point}`);
  });
  for (const [node, verb, word, term] of lines.map((line) => line.split(' '))) {
    if (verb === 'logs') roles.noteStateChange({ node, point: word, source: 'log' });
    else if (verb === 'reports') roles.noteStateChange({ node, point: word, source: 'client' });
    else if (verb === 'dies') roles.restarted(node);
    else if (verb !== 'sends') roles.noteStatus(node, { leads: verb === 'leads', term: word });
    else roles.observe(node, { ...plainMessage('T', '', '', {}), class: word, term: term && BigInt(term) });
  }
  return { told: told.join(', '), leading: ['n1', 'n2', 'n3'].filter((node) => roles.leads(node)).join() };
}

test.for([
  ['a step-down is logged', 'n1 logs leader; n1 logs step-down', 'n1 leader, n1 step-down', ''],
  ['a follower cannot step down', 'n2 logs step-down; n2 logs became-follower', '', ''],
  [
    'a silent leader gives way, and steps down only once',
    'n1 logs became-leader; n2 logs became-leader; n1 logs became-follower',
    'n1 leader, n2 leader, n1 step-down',
    'n2',
  ],
  ['two points tell of one election', 'n1 logs became-leader; n1 logs leader', 'n1 leader', 'n1'],
  ['one point tells of two', 'n1 logs leader; n1 logs leader', 'n1 leader, n1 leader', 'n1'],
  [
    'a client library tells',
    'n3 reports client/leader; n3 reports became-candidate',
    'n3 leader, n3 step-down',
    '',
  ],
  ['a dead leader leads no more', 'n1 logs leader; n1 dies', 'n1 leader', ''],
  ['a status is repeated', 'n1 leads 2; n2 follows 2; n1 leads 2', 'n1 leader', 'n1'],
  [
    'a term trails the role',
    'n1 leads 2; n2 leads 2; n2 leads 3',
    'n1 leader, n2 leader, n1 step-down',
    'n2',
  ],
  [
    'an old leader still claims its term',
    'n1 leads 2; n2 leads 3; n1 leads 2; n2 dies; n1 leads 2',
    'n1 leader, n2 leader, n1 step-down',
    '',
  ],
  ['a late answer claims an older term', 'n2 leads 3; n1 leads 2', 'n2 leader', 'n2'],
  [
    'with no terms, a newer claim wins',
    'n1 leads; n2 leads; n1 leads',
    'n1 leader, n2 leader, n1 step-down',
    'n2',
  ],
  [
    'with no terms, a claim that outlasts the newer one wins',
    'n1 leads; n2 leads; n2 follows; n1 leads',
    'n1 leader, n2 leader, n1 step-down, n2 step-down, n1 leader',
    'n1',
  ],
  [
    'a term that never changes is as good as none',
    'n1 leads 0; n2 follows 0; n2 leads 0; n1 leads 0',
    'n1 leader, n2 leader, n1 step-down',
    'n2',
  ],
  [
    'a status takes over from the log',
    'n1 logs became-leader; n1 follows 1; n1 leads 2; n2 logs became-leader',
    'n1 leader',
    'n1',
  ],
])('%s', ([, lines, told, leading]) => {
  expect(play('hidden', ...lines.split('; '))).toEqual({ told, leading });
});

test.for([
  ['shown', 'n3 leader', 'n3'],
  ['perhaps', 'n1 leader, n3 leader', 'n3'],
  ['hidden', 'n1 leader, n2 leader, n1 step-down', 'n2'],
  ['none', '', ''],
])('where roles are "%s" on the wire, the right source rules', ([visibility, told, leading]) => {
  const lines = ['n2 sends other', 'n1 logs became-leader', 'n3 sends append 2', 'n2 leads 9'];
  expect(play(visibility, ...lines)).toEqual({ told, leading });
});
