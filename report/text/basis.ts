/** What a verdict rests on, as lines for people. */
import type { Basis, RefusingMember } from '../../model/records/basis.ts';
import { count } from '../../model/words.ts';

export function describeBasis({ operations, succeeded, decoded, unread, steps, fired }: Basis): string {
  return [
    operations > 0 ? `${succeeded} of ${count(operations, 'operation')} succeeded` : 'no operations',
    `${count(decoded, 'message')} decoded${unread > 0 ? ` and ${unread} passed unread` : ''}`,
    steps > 0 ? `${fired} of ${count(steps, 'step')} fired` : 'no steps',
  ].join(', ');
}

export function describeRefusal({ node, operations, error }: RefusingMember): string {
  return `${node} refused or failed every operation (${operations}): ${error}`;
}
