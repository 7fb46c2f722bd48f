/** A test of an AS path or a list of communities is a small automaton. A witness is a word that suits them all. */
import { Ranges } from '../ranges.ts';
import { TooHard, type StepBudget } from '../too-hard.ts';

const MOST_STATES = 20_000;
/** A longer path or list would not fit in an ordinary UPDATE. */
const LONGEST_WORD = 1000;

/** Not even an extended message has room for more AS numbers or communities. */
export const POSSIBLE_COUNTS = Ranges.between(0n, 0xffffn / 2n);

/** An automaton in one of its states. */
export interface Machine<Letter> {
  readonly key: string;
  readonly accepts: boolean;
  /** No further letter can change `accepts`. */
  readonly isSettled: boolean;
  next(letter: Letter): Machine<Letter>;
}

export interface Transitions<Letter, State> {
  readonly step: (state: State, letter: Letter) => State;
  readonly accepts: (state: State) => boolean;
  readonly isSettled?: (state: State) => boolean;
}

/** States are told apart by their text, so they are numbers, booleans and lists of those. */
export function machine<Letter, State>(state: State, rules: Transitions<Letter, State>): Machine<Letter> {
  return {
    key: String(state),
    accepts: rules.accepts(state),
    isSettled: rules.isSettled?.(state) ?? false,
    next: (letter) => machine(rules.step(state, letter), rules),
  };
}

/** Accepts if the number of letters that `isCounted` is among `counts`. */
export function counter<Letter>(counts: Ranges, isCounted: (letter: Letter) => boolean): Machine<Letter> {
  const lastChange = [POSSIBLE_COUNTS.intersect(counts), POSSIBLE_COUNTS.minus(counts)]
    .map(({ items }) => items.at(-1)?.[0] ?? 0n)
    .reduce((one, other) => (one > other ? one : other));
  return machine(0n, {
    step: (count, letter) => (count < lastChange && isCounted(letter) ? count + 1n : count),
    accepts: (count) => counts.has(count),
    isSettled: (count) => count === lastChange,
  });
}

export function negated<Letter>(inner: Machine<Letter>): Machine<Letter> {
  return { ...inner, accepts: !inner.accepts, next: (letter) => negated(inner.next(letter)) };
}

export function run<Letter>(start: Machine<Letter>, word: readonly Letter[]): Machine<Letter> {
  return word.reduce((state, letter) => (state.isSettled ? state : state.next(letter)), start);
}

interface Attempt<Letter> {
  readonly machines: readonly Machine<Letter>[];
  readonly length: number;
  readonly last?: { readonly letter: Letter; readonly before: Attempt<Letter> };
}

/**
 * A word that all the machines accept, or nothing if there is none. Earlier letters are preferred. If letters cost
 * something the word is short, and if they cost nothing a long one is found before the many short ones are tried.
 */
export function findWord<Letter>(
  alphabet: readonly Letter[],
  machines: readonly Machine<Letter>[],
  letterCost: 0 | 1,
  budget: StepBudget,
): Letter[] | undefined {
  const seen = new Set<string>();
  // One queue for each cost: the letters used plus the machines that do not accept yet. Each is last in, first out.
  const queues: Attempt<Letter>[][] = [];
  let cheapest = 0;
  const offer = (attempt: Attempt<Letter>): void => {
    budget.spend();
    const key = attempt.machines.map((each) => each.key).join('|');
    const refusing = attempt.machines.filter(({ accepts }) => !accepts);
    if (seen.has(key) || refusing.some(({ isSettled }) => isSettled)) return;
    if (seen.add(key).size > MOST_STATES || attempt.length > LONGEST_WORD) {
      throw new TooHard('no AS path or list of communities could be found for it, nor ruled out');
    }
    const cost = letterCost * attempt.length + refusing.length;
    (queues[cost] ??= []).push(attempt);
    cheapest = Math.min(cheapest, cost);
  };

  offer({ machines, length: 0 });
  while (cheapest < queues.length) {
    const before = queues[cheapest]?.pop();
    if (!before) cheapest++;
    else if (before.machines.every(({ accepts }) => accepts)) return spell(before);
    else {
      for (const letter of alphabet) {
        const next = before.machines.map((each) => (each.isSettled ? each : each.next(letter)));
        offer({ machines: next, length: before.length + 1, last: { letter, before } });
      }
    }
  }
  return undefined;
}

function spell<Letter>(attempt: Attempt<Letter>): Letter[] {
  const word: Letter[] = [];
  for (let { last } = attempt; last; last = last.before.last) word.push(last.letter);
  return word.reverse();
}
