/** The steps of a sequence file, checked against the cluster that they are meant for. */
import { z } from 'zod';
import { MAX_UINT64, MESSAGE_CLASSES } from './message.ts';
import { findName, unknownName } from './names.ts';
import { bigInteger, duration, integer, mapping, oneOf, reject, text } from './schemas.ts';
import { isRole, rolesOf, SERVICE_PREFIX } from './node-reference.ts';
import { DROP_METHODS, isSystemFault, misfit, TRIGGER_POINTS } from './sequence.ts';
import type { NodeReference } from './node-reference.ts';
import type { Fault, Sequence, Step, Trigger } from './sequence.ts';
import { mapNodes, SYSTEM_FAULT_SCHEMAS } from './system-faults.ts';

/** The names that a sequence may use on one cluster. */
export interface Vocabulary {
  readonly nodes: readonly string[];
  readonly nativeTypes: readonly string[];
  readonly events: readonly string[];
}

const MOST_TIMES = 1_000_000;

function triggerSchema({ nativeTypes, events }: Vocabulary): z.ZodType<Trigger> {
  return mapping({
    at: oneOf('trigger point', TRIGGER_POINTS).optional(),
    message: oneOf('message', [...MESSAGE_CLASSES, ...nativeTypes]).optional(),
    from: text.optional(),
    to: text.optional(),
    after: duration.optional(),
    event: oneOf('event', events).optional(),
  }).transform((when, context): Trigger => {
    const { after, event, at, ...match } = when;
    const isAlone = Object.keys(when).length === 1;
    if (after !== undefined && isAlone) return { kind: 'after', ms: after };
    if (event !== undefined && isAlone) return { kind: 'event', event };
    if (at !== undefined && after === undefined && event === undefined) {
      return { kind: 'message', at, ...match };
    }
    return reject(
      context,
      'expected one of: "at" (with "message", "from" and "to" if wanted), "after", "event"',
    );
  });
}

const termChange = mapping({
  add: bigInteger(-MAX_UINT64, MAX_UINT64).optional(),
  set: bigInteger(0n, MAX_UINT64).optional(),
}).transform(({ add, set }, context): Fault => {
  if ((add === undefined) === (set === undefined)) return reject(context, 'expected either "add" or "set"');
  return { kind: 'term', change: add === undefined ? 'set' : 'add', amount: String(add ?? set) };
});

const FAULTS = {
  drop: oneOf('way to drop', DROP_METHODS)
    .nullable()
    .transform((by): Fault => (by ? { kind: 'drop', by } : { kind: 'drop' })),
  delay: duration.transform((ms): Fault => ({ kind: 'delay', ms })),
  term: termChange,
  ...SYSTEM_FAULT_SCHEMAS,
};

const faultSchema = z.preprocess(
  (fault) => (typeof fault === 'string' ? { [fault.toLowerCase()]: null } : fault),
  mapping(FAULTS)
    .partial()
    .transform((faults, context): Fault => {
      const [fault, ...others] = Object.values(faults);
      return fault && others.length === 0 ? fault : reject(context, 'expected one fault in each list item');
    }),
);

export function stepsSchema(vocabulary: Vocabulary): z.ZodType<Sequence> {
  const step = mapping({
    when: triggerSchema(vocabulary),
    times: integer(1, MOST_TIMES).default(1),
    inject: z.array(faultSchema),
  });
  return z.array(step).transform((steps, context) => checkSteps(steps, vocabulary.nodes, context));
}

/** Checks what spans fields and steps, and spells every node reference as the cluster does. */
function checkSteps(steps: Sequence, nodes: readonly string[], context: z.RefinementCtx): Sequence {
  const kept: string[] = [];
  const spell = (reference: NodeReference, ...path: PropertyKey[]): NodeReference => {
    const plain = [...rolesOf(nodes.length), ...kept, ...nodes.filter((node) => !isRole(node))];
    const known = [...plain, ...nodes.map((node) => SERVICE_PREFIX + node)];
    return findName(reference, known) ?? reject(context, unknownName('node', reference, plain), ...path);
  };

  return steps.map((step, index): Step => {
    const when = { ...step.when };
    if (when.kind === 'message') {
      if (when.from !== undefined) when.from = spell(when.from, index, 'when', 'from');
      if (when.to !== undefined) when.to = spell(when.to, index, 'when', 'to');
    }
    const inject = step.inject.map((fault, position): Fault => {
      const path = [index, 'inject', position];
      const problem = misfit(fault.kind, when);
      if (problem !== undefined) return reject(context, problem, ...path);
      if (!isSystemFault(fault)) return fault;
      const spelled = mapNodes(fault, (node, ...within) => spell(node, ...path, fault.kind, ...within));
      if (fault.as !== undefined) {
        if (isRole(fault.as) || nodes.includes(fault.as) || fault.as.startsWith(SERVICE_PREFIX)) {
          reject(context, `"${fault.as}" already names a role or a service`, ...path, fault.kind, 'as');
        }
        kept.push(fault.as);
      }
      return spelled;
    });
    return { ...step, when, inject };
  });
}
