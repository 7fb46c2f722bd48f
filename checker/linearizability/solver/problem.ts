/** Turns one key's operations into steps between numbered states, which is all that the deciding code sees. */
import type { Operation } from '../operations.ts';
import { ABSENT, AppendStates, RegisterStates, UNSEEN } from './states.ts';

/** Later than any line. Unlike `Infinity`, V8 stores it as a small integer, which is faster. */
export const NEVER = 2 ** 30 - 1;
/** In place of a state, for a step that needs none or gives none. */
export const NONE = -1;

export interface Step {
  readonly kind: Operation['f'] | 'mismatch';
  /** The state that a read or cas found, or that a mismatch did not. */
  readonly needs: number;
  /** The state after a write or cas. */
  readonly gives: number;
  readonly suffix: string;
  readonly start: number;
  end: number;
  /** Whether it may also have had no effect at all. */
  isOptional: boolean;
}

export interface Problem {
  readonly steps: readonly Step[];
  readonly stateCount: number;
  /** Only where something is appended. */
  readonly appends: AppendStates | undefined;
}

export type Shape = 'register' | 'text' | 'list';

export type Decision = 'linearizable' | 'violated';

/** Whether the operation says anything about what the key held. */
export function observes({ f, outcome }: Operation): boolean {
  return (f === 'read' || f === 'cas') && outcome !== 'unknown';
}

/** Appends make a text if all the key's values are text, and a list if all that it holds are lists. */
export function shapeOf(operations: readonly Operation[]): Shape | undefined {
  if (!operations.some(({ f }) => f === 'append')) return 'register';
  const held = operations
    .flatMap(({ f, value, expected }) => (f === 'append' ? [] : [value, expected ?? null]))
    .filter((value) => value !== null);
  if (held.every((value) => Array.isArray(value))) return 'list';
  const appended = operations.filter(({ f }) => f === 'append').map(({ value }) => value);
  return [...held, ...appended].every((value) => typeof value === 'string') ? 'text' : undefined;
}

/** The operations after the first `trusted` are taken as updates that happened in their time, or not at all. */
export function problemOf(
  operations: readonly Operation[],
  shape: Shape,
  trusted = operations.length,
): Problem {
  const seen: unknown[] = [];
  for (const { f, value, expected } of operations) {
    if (f === 'read' || f === 'cas') seen.push(f === 'read' ? value : expected);
  }
  const appends = shape === 'register' ? undefined : new AppendStates(seen, shape === 'list');
  const states = appends ?? new RegisterStates(seen);
  const steps = operations.map(({ f, outcome, value, expected, line, endLine }, index): Step => {
    const kind = outcome === 'mismatch' ? outcome : f;
    return {
      kind,
      needs: f === 'read' ? states.of(value) : f === 'cas' ? states.of(expected) : NONE,
      gives: kind === 'write' || kind === 'cas' ? states.of(value) : NONE,
      suffix: f === 'append' ? (appends?.suffixOf(value) ?? '') : '',
      start: line,
      end: endLine ?? NEVER,
      isOptional: outcome === 'unknown' || index >= trusted,
    };
  });
  if (!appends) confirmWitnessed(steps, states.count);
  return { steps, stateCount: states.count, appends };
}

/** The only update that gives a state did happen if someone found that state, and before they returned. */
function confirmWitnessed(steps: readonly Step[], stateCount: number): void {
  if (!steps.some(({ isOptional }) => isOptional)) return;
  const sources = new Array<Step | 'many' | undefined>(stateCount);
  sources[ABSENT] = sources[UNSEEN] = 'many';
  for (const step of steps) {
    if (step.gives !== NONE) sources[step.gives] = sources[step.gives] ? 'many' : step;
  }

  for (const step of steps) {
    let witness = step;
    while (!witness.isOptional && (witness.kind === 'read' || witness.kind === 'cas')) {
      const source = sources[witness.needs];
      // One that started too late stays as it is, so that no step ends before its start.
      if (typeof source !== 'object' || !source.isOptional || source.start > witness.end) break;
      source.isOptional = false;
      source.end = Math.min(source.end, witness.end);
      witness = source;
    }
  }
}
