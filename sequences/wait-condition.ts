/** What live control can wait for, written as a step's trigger is. */
import type { z } from 'zod';
import { mapping, oneOf, reject, text } from '../model/parsing/schemas.ts';
import type { WaitCondition } from '../model/records/status.ts';
import { leaderRefusalOf } from '../model/sequence/leader.ts';
import { matchShape } from '../model/sequence/match.ts';
import type { EventTrigger, MessageTrigger } from '../model/sequence/sequence.ts';
import type { Vocabulary } from './sequence-schema.ts';
import { checkSequence } from './well-formed.ts';

const FORMS = 'expected "event" (with "node" if wanted), or any of "message", "from", "to" and "where"';

export function waitConditionSchema(vocabulary: Vocabulary): z.ZodType<WaitCondition> {
  const keys = {
    ...matchShape(vocabulary),
    event: oneOf('event', vocabulary.events).optional(),
    node: text.optional(),
  };
  return mapping(keys).transform(({ event, node, ...match }, context): WaitCondition => {
    const namesMessage = Object.values(match).some(Boolean);
    if (event === undefined ? !namesMessage || node !== undefined : namesMessage) {
      return reject(context, FORMS);
    }
    // As a step's trigger, so that its nodes are checked and spelled in the same way.
    const when: MessageTrigger | EventTrigger =
      event === undefined
        ? { kind: 'message', at: 'before-follower-send', ...match }
        : { kind: 'event', event, node };
    const unknowable = leaderRefusalOf([{ when, inject: [] }], vocabulary.leaderProblem);
    if (unknowable !== undefined) return reject(context, unknowable);
    const [step] = checkSequence([{ when, times: 1, inject: [] }], vocabulary, (problem) =>
      reject(context, problem),
    );
    return step?.when as typeof when;
  });
}
