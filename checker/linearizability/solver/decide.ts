import type { Decision, Problem } from './problem.ts';
import { search } from './search.ts';
import type { Budget, Exhausted } from './search.ts';
import { decideUnique } from './unique.ts';

export function decide(problem: Problem, budget: Budget): Decision | Exhausted {
  return decideUnique(problem) ?? search(problem, budget);
}
