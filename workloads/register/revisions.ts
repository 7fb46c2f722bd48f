/**
 * A revision counts the changes of the whole store, so it orders operations on different keys too. Each change has one
 * of its own. An answer never has a lower one than an earlier answer, if it is linearizable or from the same member.
 */
import { greatest } from 'd3-array';
import { inconsistencies, type Breach } from '../../checker/inconsistency.ts';
import { isStrongLevel } from '../../checker/linearizability/operations.ts';
import type { HistoryEvent } from '../../model/records/history.ts';
import type { TransactionOperation } from '../transaction/operations.ts';
import type { EraseOperation } from '../watch/operations.ts';
import type { WorkloadCheck } from '../workload.ts';
import type { RegisterOperation } from './operations.ts';

const PROBLEMS = {
  'revision-fell': 'answer(s) had a lower revision than one that had been given before they were asked for',
  'revision-reused': 'change(s) had a revision that the store had already reached',
};

type Answer = HistoryEvent<RegisterOperation | TransactionOperation | EraseOperation> & {
  readonly revision: number;
};

function isAnswer(event: HistoryEvent): event is Answer {
  return typeof event.revision === 'number';
}

function isChange(answer: Answer): boolean {
  if (answer.type !== 'ok') return false;
  if (answer.f === 'txn') return Object.keys(answer.value.write).length > 0;
  if (answer.f === 'erase') return answer.value.length > 0;
  return answer.f === 'write' || answer.f === 'cas';
}

export const checkRevisions: WorkloadCheck = ({ history }) => {
  if (!history.some(isAnswer)) return [];
  /** By member, its answer with the highest revision so far. */
  const highest = new Map<string | undefined, Answer>();
  /** By process, the answer below which its open operation may not fall. */
  const floors = new Map<number, Answer | undefined>();
  const changes = new Map<number, Answer>();
  const breaches: Breach<typeof PROBLEMS>[] = [];

  for (const event of history) {
    if (event.type === 'invoke') {
      const isWeak = 'level' in event && !isStrongLevel(event.level);
      const floor = isWeak ? highest.get(event.node) : greatest(highest.values(), ({ revision }) => revision);
      floors.set(event.process, floor);
    } else if (isAnswer(event)) {
      const { revision, node, process } = event;
      const floor = floors.get(process);
      const reached = floor?.revision === revision ? floor : changes.get(revision);
      if (floor && revision < floor.revision) {
        breaches.push({ check: 'revision-fell', example: { earlier: floor, later: event } });
      } else if (reached && isChange(event)) {
        breaches.push({ check: 'revision-reused', example: { earlier: reached, later: event } });
      }
      if (isChange(event)) changes.set(revision, event);
      if (revision > (highest.get(node)?.revision ?? -Infinity)) highest.set(node, event);
    }
  }
  // A revision that fell is used again as a matter of course.
  return inconsistencies(PROBLEMS, breaches).slice(0, 1);
};
