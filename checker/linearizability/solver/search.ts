/** The general path: a depth-first search over the orders that real time allows, which remembers its dead ends. */
import { DeadEnds } from './dead-ends.ts';
import { outlookOf, type Outlook } from './outlook.ts';
import { NEVER, type Decision, type Problem, type Step } from './problem.ts';
import { ABSENT } from './states.ts';
import { lift, Mark, restore, Timeline } from './timeline.ts';
import { decideUnique } from './unique.ts';
import { Unknowns, type Pool } from './unknowns.ts';

const MOVES_BETWEEN_CLOCK_READINGS = 16;
const BYTES_A_MOVE = 8;

export interface Budget {
  readonly moves: number;
  readonly bytes: number;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
}

export type Exhausted = 'moves' | 'memory' | 'time';

/** To place a step, to spend an unknown update, or to let an optional step end with no effect. */
type Move = Mark | Pool | { readonly omit: Mark };

interface Position {
  readonly state: number;
  /** How many moves lead here, with the reads that followed them. */
  readonly depth: number;
  /** It was reached by an optional update that nobody has seen yet, so overwriting that would be pointless. */
  readonly isUnwitnessed: boolean;
  /** Those not yet tried, the most promising last. */
  moves: Move[];
  hasTriedOptional: boolean;
  /** What the lists of moves take, along the path to here. */
  readonly bytes: number;
}

/** Tries the fast path first. */
export function decide(problem: Problem, budget: Budget): Decision | Exhausted {
  return decideUnique(problem) ?? search(problem, budget);
}

export function search(problem: Problem, budget: Budget): Decision | Exhausted {
  return new OrderSearch(problem).run(budget);
}

class OrderSearch {
  readonly #timeline: Timeline;
  readonly #unknowns: Unknowns;
  readonly #deadEnds: DeadEnds;
  readonly #outlook: Outlook;
  readonly #trail: (Mark | Pool)[] = [];
  readonly #path: Position[] = [];

  constructor(private readonly problem: Problem) {
    const isUnknown = ({ isOptional, end }: Step): boolean => isOptional && end === NEVER;
    this.#timeline = new Timeline(problem.steps.filter((step) => !isUnknown(step)));
    this.#unknowns = new Unknowns(problem.steps.filter(isUnknown));
    this.#deadEnds = new DeadEnds(this.#timeline, this.#unknowns);
    this.#outlook = outlookOf(problem);
  }

  run({ moves, bytes, deadline }: Budget): Decision | Exhausted {
    this.#arrive(ABSENT, ABSENT, false);
    for (let made = 0; !this.#timeline.isEmpty; made++) {
      const position = this.#path.at(-1);
      if (!position) return 'violated';
      if (made >= moves) return 'moves';
      if (this.#deadEnds.bytes + position.bytes > bytes) return 'memory';
      if (made % MOVES_BETWEEN_CLOCK_READINGS === 0 && performance.now() > deadline) return 'time';
      this.#advance(position);
    }
    return 'linearizable';
  }

  #advance(position: Position): void {
    const { state, depth, isUnwitnessed } = position;
    while (this.#trail.length > depth) this.#undo();
    if (position.moves.length === 0 && !position.hasTriedOptional) {
      position.moves = this.#optionalMoves(position);
      position.hasTriedOptional = true;
    }

    const move = position.moves.pop();
    if (!move) {
      if (!isUnwitnessed) this.#deadEnds.add(state);
      this.#path.pop();
    } else if ('omit' in move) {
      this.#place(move.omit);
      this.#arrive(state, state, false);
    } else {
      const step = move instanceof Mark ? move.step : move.effect;
      this.#place(move);
      this.#arrive(state, this.#after(state, step), step.isOptional);
    }
  }

  #arrive(before: number, state: number, isByOption: boolean): void {
    if (!this.#outlook.isHopeful(before, state)) return;
    const isUnwitnessed = !this.#placeObservers(state) && isByOption;
    if (this.#deadEnds.has(state)) return;
    const moves = this.#requiredMoves(state, isUnwitnessed);
    const bytes = (this.#path.at(-1)?.bytes ?? 0) + BYTES_A_MOVE * moves.length;
    this.#path.push({
      state,
      bytes,
      depth: this.#trail.length,
      isUnwitnessed,
      moves,
      hasTriedOptional: false,
    });
  }

  /** A step that changes nothing is placed as soon as it fits, since waiting gains nothing. Says whether any was. */
  #placeObservers(state: number): boolean {
    const depth = this.#trail.length;
    for (let mark = this.#timeline.first; mark.ending; mark = mark.next) {
      const { kind, needs } = mark.step;
      if (kind === 'read' ? needs !== state : kind !== 'mismatch' || needs === state) continue;
      this.#place(mark);
      mark = mark.previous;
    }
    return this.#trail.length > depth;
  }

  /** Of steps with the same effect, only the one that ends first is worth trying. */
  #requiredMoves(state: number, isUnwitnessed: boolean): Mark[] {
    const byEffect = new Map<number | string, Mark>();
    for (let mark = this.#timeline.first; mark.ending; mark = mark.next) {
      const { step } = mark;
      if (step.isOptional || !canUpdate(step, state, isUnwitnessed)) continue;
      const effect = effectOf(step);
      if (step.end <= (byEffect.get(effect)?.step.end ?? NEVER)) byEffect.set(effect, mark);
    }
    return [...byEffect.values()].sort((a, b) => b.step.end - a.step.end);
  }

  #optionalMoves({ state, isUnwitnessed }: Position): Move[] {
    const changes = (step: Step): boolean =>
      canUpdate(step, state, isUnwitnessed) && this.#after(state, step) !== state;
    const open: Mark[] = [];
    let firstEnd = this.#timeline.first;
    for (; firstEnd.ending; firstEnd = firstEnd.next) if (firstEnd.step.isOptional) open.push(firstEnd);
    const omit = open.find(({ step }) => step === firstEnd.step);
    return [
      ...this.#unknowns.available(state, firstEnd.step.end).filter(({ effect }) => changes(effect)),
      ...(omit ? [{ omit }] : []),
      ...open.filter(({ step }) => changes(step)).reverse(),
    ];
  }

  #after(state: number, { kind, gives, suffix }: Step): number {
    return kind === 'append' ? (this.problem.appends?.append(state, suffix) ?? state) : gives;
  }

  #place(move: Mark | Pool): void {
    this.#trail.push(move);
    if (move instanceof Mark) {
      lift(move);
      this.#outlook.place(move.step);
    } else {
      this.#unknowns.spend(move);
    }
  }

  #undo(): void {
    const move = this.#trail.pop();
    if (move instanceof Mark) {
      restore(move);
      this.#outlook.unplace(move.step);
    } else {
      this.#unknowns.refund();
    }
  }
}

function canUpdate({ kind, needs }: Step, state: number, isUnwitnessed: boolean): boolean {
  return kind === 'append' || (kind === 'write' && !isUnwitnessed) || (kind === 'cas' && needs === state);
}

/** Equal for updates that can stand in for each other, among those that fit one state. */
function effectOf({ kind, gives, suffix }: Step): number | string {
  return kind === 'append' ? suffix : 2 * gives + Number(kind === 'cas');
}
