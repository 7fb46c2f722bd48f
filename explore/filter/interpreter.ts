/** Runs a filter on a set of routes at once, as BIRD 2.0.12 would run it on each. */
import { ATTRIBUTES } from '../config/attributes.ts';
import type { Expression, Routine, Statement, Variable } from '../config/syntax.ts';
import type { Place } from '../config/tokens.ts';
import { getOrInsert } from '../../model/maps.ts';
import { FALSE, type Bdd } from '../symbolic/bdd.ts';
import { TooHard } from '../symbolic/too-hard.ts';
import { combine, gather } from './values/cases.ts';
import { makeExtended } from './operators/editing.ts';
import { UNSET, type ConcolicFlow, type PartialResult, type State } from './flow.ts';
import { emptyValue, makeMask } from './values/literals.ts';
import { isAmong } from './operators/numbers.ts';
import { operate } from './operators/index.ts';
import { checkRoas, type RoaTable } from './operators/roas.ts';
import { evaluateLabels } from './values/sets.ts';
import { always, ERROR, fits, isNumber, opaque, truth, UNMODELLED, VOID } from './values/values.ts';
import type { Cases, Unsupported, OperatorSite, Value } from './values/values.ts';

const DEEPEST_CALL = 200;
const MOST_STATEMENTS = 1_000_000;

/** Whether BIRD lets a filter set these depends on the router's interfaces. */
const NEXT_HOP_ATTRIBUTES = [ATTRIBUTES.gw, ATTRIBUTES.ifname, ATTRIBUTES.weight, ATTRIBUTES.gw_mpls];

export interface Acceptance {
  readonly place: Place;
  readonly state: State;
}

type Of<Union, Kind> = Extract<Union, { kind: Kind }>;

export class Interpreter {
  /** The unsupported constructs that some routes reached. The verdict on those routes is unknown. */
  readonly obstacles: (Unsupported & { readonly state: State })[] = [];
  /** Undefined in code that no route reaches. Rejected routes simply drop out. */
  #state: State | undefined;
  #acceptances: Acceptance[] = [];
  /** For each function that is running, the routes that have returned from it. */
  readonly #returns: (PartialResult | undefined)[] = [];
  readonly #constants = new Map<Expression, Cases>();
  #statements = 0;

  constructor(
    private readonly flow: ConcolicFlow,
    private readonly roaTable: (name: string) => RoaTable,
  ) {}

  run(filter: Routine, state: State): Acceptance[] {
    this.#acceptances = [];
    this.#state = state;
    for (const local of filter.locals) this.#store(local, UNSET);
    this.#executeAll(filter.body);
    return this.#acceptances;
  }

  /** The value of an expression that needs no route. */
  constant(expression: Expression, state: State): Value {
    this.#state = state;
    return onlyValue(this.#evaluate(expression));
  }

  #site(place: Place): OperatorSite {
    return { space: this.flow.space, place };
  }

  #store(variable: Variable, value: Cases): void {
    this.#state &&= { ...this.#state, store: new Map(this.#state.store).set(variable, value) };
  }

  /** Runs each arm on the routes of its condition, and joins what is left. The conditions leave out no route. */
  #branch(place: Place, arms: readonly (readonly [condition: Bdd, run: () => Cases | void])[]): Cases {
    const before = this.#state;
    let joined: PartialResult | undefined;
    for (const [condition, run] of before ? arms : []) {
      this.#state = before && this.flow.narrow(before, condition);
      joined = this.flow.join(place, joined, this.#progress(this.#state && run()));
    }
    this.#state = joined?.state;
    return joined?.value ?? UNSET;
  }

  #progress(value: Cases | void): PartialResult | undefined {
    return this.#state && { state: this.#state, value: value ?? UNSET };
  }

  #stop(obstacle?: Unsupported): void {
    if (obstacle && this.#state) this.obstacles.push({ ...obstacle, state: this.#state });
    this.#state = undefined;
  }

  /** Rejects the routes for which the value is an error. */
  #withoutErrors(place: Place, cases: Cases): Cases {
    const failing = cases.find(({ value }) => value.kind === 'error');
    if (!failing) return cases;
    const others = cases.filter((each) => each !== failing);
    const rest = gather(this.#site(place), others);
    return this.#branch(place, [
      [failing.when, () => this.#stop()],
      [this.flow.space.not(failing.when), () => rest],
    ]);
  }

  /** Branches on a value that must be a boolean. Without `no`, the routes for which it is false are rejected. */
  #decide(place: Place, cases: Cases, yes: () => Cases | void, no = (): Cases | void => this.#stop()): Cases {
    const { space } = this.flow;
    return this.#branch(
      place,
      cases.flatMap(({ when, value }) => {
        if (value.kind !== 'bool') {
          return [[when, () => this.#stop(value.kind === 'opaque' ? value : undefined)]];
        }
        return [[space.minus(when, value.when), no] as const, [space.and(when, value.when), yes] as const];
      }),
    );
  }

  #executeAll(statements: readonly Statement[]): void {
    for (const statement of statements) if (this.#state) this.#execute(statement);
  }

  #execute(statement: Statement): void {
    if (++this.#statements > MOST_STATEMENTS) throw new TooHard('it runs too many statements');
    const { place } = statement;
    switch (statement.kind) {
      case 'block':
        return this.#executeAll(statement.body);
      case 'if': {
        const { condition, yes, no } = statement;
        this.#decide(
          place,
          this.#evaluate(condition),
          () => this.#execute(yes),
          () => no && this.#execute(no),
        );
        return;
      }
      case 'case':
        return this.#case(statement);
      case 'assign':
        return this.#assign(statement);
      case 'unset':
        return this.#store(statement.variable, always(emptyValue(this.flow.space, statement.variable.type)));
      case 'return':
        return this.#return(place, this.#evaluate(statement.value));
      case 'unsupported':
        return this.#stop(statement);
      default:
        for (const operand of statement.operands) this.#evaluate(operand);
        if (statement.kind === 'accept') this.#accept(place);
        if (statement.kind === 'reject') this.#stop();
    }
  }

  #accept(place: Place): void {
    if (this.#state) this.#acceptances.push({ place, state: this.#state });
    this.#stop();
  }

  /** A function hands the value to its caller. A filter accepts the routes for which it is true. */
  #return(place: Place, value: Cases): void {
    if (this.#returns.length === 0) this.#decide(place, value, () => this.#accept(place));
    else this.#returns.push(this.flow.join(place, this.#returns.pop(), this.#progress(value)));
    this.#stop();
  }

  #assign({ place, variable, value: expression }: Of<Statement, 'assign'>): void {
    if (NEXT_HOP_ATTRIBUTES.includes(variable)) {
      return this.#stop({ place, what: `setting \`${variable.name}\`` });
    }
    const site = this.#site(place);
    const checked = combine(site, [this.#evaluate(expression)], ([value = VOID]) => {
      const isReachable = variable === ATTRIBUTES.dest && value.kind === 'fixed' && value.value === 0n;
      return fits(value, variable.type) && !isReachable ? value : ERROR;
    });
    this.#store(variable, this.#withoutErrors(place, checked));
    if (variable === ATTRIBUTES.dest) this.#store(ATTRIBUTES.gw, always(UNMODELLED));
  }

  #case({ place, subject, arms }: Of<Statement, 'case'>): void {
    const { space } = this.flow;
    const cases = this.#evaluate(subject);
    const groups = arms.map(({ items }) => items);
    const labels = evaluateLabels(groups, (label) => onlyValue(this.#evaluate(label)));
    if (!labels) return this.#stop({ place, what: 'the labels of this `case`' });
    const isComparable = ({ value }: Cases[number]): boolean =>
      value.kind === 'void' || (value.kind !== 'opaque' && !labels.type) || isNumber(value, labels.type);
    const others = cases.filter((each) => !isComparable(each));
    const conditions = labels.members.map((members) =>
      space.any(
        cases.map(({ when, value }) =>
          isNumber(value, labels.type) ? space.and(when, isAmong(space, value, members)) : FALSE,
        ),
      ),
    );
    const unmatched = space.not(space.any([...conditions, ...others.map(({ when }) => when)]));
    const mismatch = { place, what: 'a `case` whose labels are not of the type of its subject' };
    this.#branch(place, [
      [unmatched, () => this.#executeAll(arms.find(({ items }) => items === 'else')?.body ?? [])],
      ...arms.map(({ body }, index) => [conditions[index] ?? FALSE, () => this.#executeAll(body)] as const),
      ...others.map(
        ({ when, value }) => [when, () => this.#stop(value.kind === 'opaque' ? value : mismatch)] as const,
      ),
    ]);
  }

  #evaluate(expression: Expression): Cases {
    if (!this.#state) return UNSET;
    const { place } = expression;
    const site = this.#site(place);
    switch (expression.kind) {
      case 'literal':
        return always(expression.value);
      case 'empty':
        return always(emptyValue(site.space, expression.type));
      case 'unsupported':
        return always(opaque(site, expression.what));
      case 'variable':
        return read(this.#state, expression);
      case 'constant':
        return getOrInsert(this.#constants, expression.definition, () =>
          this.#evaluate(expression.definition),
        );
      case 'set':
        return getOrInsert(this.#constants, expression, () => always(this.#set(expression)));
      case '&&':
      case '||':
        return this.#logic(expression);
      case 'call':
        return this.#call(expression);
      case 'operation':
        return this.#apply(place, expression.operands, (values) =>
          operate(site, expression.operator, values),
        );
      case 'extended':
        return this.#apply(place, expression.operands, ([key = VOID, number = VOID]) =>
          makeExtended(site, expression.extended, key, number),
        );
      case 'mask': {
        const operands = expression.parts.filter((part) => typeof part !== 'string');
        return this.#apply(place, operands, (values) => makeMask(site, expression.parts, values));
      }
      case 'roa-check':
        return this.#apply(place, roaOperands(expression), ([net = VOID, origin = VOID]) =>
          checkRoas(site, this.roaTable(expression.table), net, origin),
        );
    }
  }

  #set({ place, items }: Of<Expression, 'set'>): Value {
    const labels = evaluateLabels([items], (item) => onlyValue(this.#evaluate(item)));
    const members = labels?.members[0];
    return members ? { kind: 'set', type: labels.type, members } : opaque({ place }, 'this set');
  }

  #apply(place: Place, operands: readonly Expression[], apply: (values: Value[]) => Value | Cases): Cases {
    const cases = operands.map((operand) => this.#evaluate(operand));
    return this.#withoutErrors(place, combine(this.#site(place), cases, apply));
  }

  #logic({ place, kind, left, right }: Extract<Expression, { left: Expression }>): Cases {
    const settled = (): Cases => always(truth(kind === '||'));
    const open = (): Cases => this.#evaluate(right);
    const first = this.#evaluate(left);
    return kind === '&&'
      ? this.#decide(place, first, open, settled)
      : this.#decide(place, first, settled, open);
  }

  #call({ place, routine, operands }: Of<Expression, 'call'>): Cases {
    const values = operands.map((operand) => this.#evaluate(operand));
    if (this.#returns.length === DEEPEST_CALL) this.#stop({ place, what: 'recursion this deep' });
    const variables = [...routine.parameters, ...routine.locals];
    // A function that calls itself must find its own variables as it left them.
    const saved = variables.map((variable) => this.#state?.store.get(variable));
    variables.forEach((variable, index) => this.#store(variable, values[index] ?? UNSET));
    this.#returns.push(undefined);
    this.#executeAll(routine.body);
    const result = this.flow.join(place, this.#returns.pop(), this.#progress(UNSET));
    this.#state = result?.state;
    variables.forEach((variable, index) => this.#store(variable, saved[index] ?? UNSET));
    return result?.value ?? UNSET;
  }
}

/** The value, if it is the same for every route. */
function onlyValue([only, second]: Cases): Value {
  return only && !second ? only.value : ERROR;
}

/** An attribute that we do not model is an obstacle at the line that reads it. */
function read({ store }: State, { place, variable }: Of<Expression, 'variable'>): Cases {
  const cases = store.get(variable) ?? UNSET;
  if (!cases.some(({ value }) => value === UNMODELLED)) return cases;
  return cases.map(({ when, value }) => ({
    when,
    value: value === UNMODELLED ? opaque({ place }, `\`${variable.name}\``) : value,
  }));
}

/** Without arguments, `roa_check` takes the route's prefix and the last AS of its path. */
function roaOperands({ place, operands }: Of<Expression, 'roa-check'>): readonly Expression[] {
  if (operands.length > 0) return operands;
  const named = (variable: Variable): Expression => ({ place, kind: 'variable', variable });
  return [
    named(ATTRIBUTES.net),
    { place, kind: 'operation', operator: 'last', operands: [named(ATTRIBUTES.bgp_path)] },
  ];
}
