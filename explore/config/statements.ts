/** Filters and functions. */
import { NotUnderstood } from './cursor.ts';
import type { TokenCursor } from './cursor.ts';
import { parseExpression, parseMember, parseOperands, parseSetItem } from './expressions.ts';
import type { Arm, Expression, Routine, SetItem, Statement, Variable } from './syntax.ts';
import type { Place } from './tokens.ts';

const TYPES =
  'int bool ip rd prefix pair quad ec lc string bytestring bgpmask bgppath clist eclist lclist'.split(' ');

export function newRoutine(place: Place): Routine {
  return { place, parameters: [], locals: [], body: [] };
}

/** Reads what follows the name, into `routine`. */
export function parseRoutine(cursor: TokenCursor, routine: Routine): Routine {
  const read = (): Statement[] => {
    if (cursor.take('(')) {
      while (!cursor.take(')')) {
        routine.parameters.push(declare(cursor, parseVariable(cursor)));
        if (!cursor.take(';')) cursor.take(',');
      }
    }
    if (cursor.take('-', '>')) parseType(cursor);
    while (!cursor.take('{')) {
      routine.locals.push(declare(cursor, parseVariable(cursor)));
      cursor.expect(';');
    }
    return [new BodyParser(cursor, routine).block(routine.place)];
  };
  const body = cursor.attempt(
    () => cursor.scoped(read),
    ({ place, message }): Statement[] => {
      cursor.skipTo('{');
      cursor.expect('{');
      cursor.skipTo('}');
      cursor.expect('}');
      return [{ place, kind: 'unsupported', what: message }];
    },
  );
  routine.body.push(...body);
  return routine;
}

export function parseVariable(cursor: TokenCursor): Variable {
  return { type: parseType(cursor), name: cursor.name() };
}

function parseType(cursor: TokenCursor): string {
  if (!cursor.sees(...TYPES)) throw new NotUnderstood(cursor.peek());
  const { text } = cursor.next();
  return cursor.take('set') ? `${text} set` : text;
}

export function declare(cursor: TokenCursor, variable: Variable): Variable {
  cursor.define(variable.name, { kind: 'variable', variable });
  return variable;
}

class BodyParser {
  constructor(
    private readonly cursor: TokenCursor,
    private readonly routine: Routine,
  ) {}

  /** What follows an opening brace. */
  block(place: Place): Statement {
    const body = this.#statementsUntil(() => this.cursor.sees('}'));
    this.cursor.expect('}');
    return { place, kind: 'block', body };
  }

  #statementsUntil(isOver: () => boolean): Statement[] {
    return this.cursor.scoped(() => {
      const body: Statement[] = [];
      while (!isOver()) body.push(this.#statement());
      return body;
    });
  }

  #statement(): Statement {
    const { cursor } = this;
    const place = cursor.peek();
    if (cursor.take('{')) return this.block(place);
    if (cursor.take('if')) return this.#if(place);
    if (cursor.take('case')) return this.#case(place);
    if (cursor.take('for')) return this.#for(place);
    if (cursor.take('accept')) return { place, kind: 'accept', operands: parseOperands(cursor, ';') };
    if (cursor.take('reject') || cursor.take('error')) {
      return { place, kind: 'reject', operands: parseOperands(cursor, ';') };
    }
    if (cursor.take('print') || cursor.take('printn')) {
      return { place, kind: 'evaluate', operands: parseOperands(cursor, ';') };
    }
    const statement = this.#simpleStatement(place);
    cursor.expect(';');
    return statement;
  }

  #simpleStatement(place: Place): Statement {
    const { cursor } = this;
    if (cursor.take('return')) return { place, kind: 'return', value: parseExpression(cursor) };
    if (cursor.sees(...TYPES)) {
      const variable = parseVariable(cursor);
      const value: Expression = cursor.take('=') ? parseExpression(cursor) : { place, kind: 'void' };
      this.routine.locals.push(declare(cursor, variable));
      return { place, kind: 'assign', variable, value };
    }
    if (cursor.take('unset', '(')) {
      const variable = this.#variable();
      cursor.expect(')');
      return { place, kind: 'unset', variable };
    }
    if (cursor.meaningOf(cursor.peek())?.kind === 'routine') {
      return { place, kind: 'evaluate', operands: [parseExpression(cursor)] };
    }
    const variable = this.#variable();
    return { place, kind: 'assign', variable, value: this.#newValue(place, variable) };
  }

  #variable(): Variable {
    const token = this.cursor.next();
    const meaning = this.cursor.meaningOf(token);
    if (meaning?.kind !== 'variable') throw new NotUnderstood(token);
    return meaning.variable;
  }

  #newValue(place: Place, variable: Variable): Expression {
    const { cursor } = this;
    if (cursor.take('.', 'empty')) return { place, kind: 'empty', type: variable.type };
    if (cursor.take('.')) return parseMember(cursor, { place, kind: 'variable', variable });
    cursor.expect('=');
    return parseExpression(cursor);
  }

  #if(place: Place): Statement {
    const condition = parseExpression(this.cursor);
    this.cursor.expect('then');
    const yes = this.#statement();
    return {
      place,
      kind: 'if',
      condition,
      yes,
      no: this.cursor.take('else') ? this.#statement() : undefined,
    };
  }

  #case(place: Place): Statement {
    const { cursor } = this;
    const subject = parseExpression(cursor);
    cursor.expect('{');
    const arms: Arm[] = [];
    while (!cursor.take('}')) {
      const items: SetItem[] | 'else' = cursor.take('else:')
        ? 'else'
        : cursor.list(':', () => parseSetItem(cursor));
      arms.push({ items, body: this.#statementsUntil(() => this.#isArmOver()) });
    }
    return { place, kind: 'case', subject, arms };
  }

  /** A label is followed by a colon, a comma or two dots, or else starts as no statement can. */
  #isArmOver(): boolean {
    const { cursor } = this;
    if (cursor.peek().kind !== 'word') return !cursor.sees('{');
    return cursor.sees('else:') || [':', ',', '..'].includes(cursor.peek(1).text);
  }

  #for(place: Place): Statement {
    const { cursor } = this;
    cursor.scoped(() => {
      if (cursor.sees(...TYPES)) declare(cursor, parseVariable(cursor));
      cursor.skipTo('do');
      cursor.expect('do');
      this.#statement();
    });
    return { place, kind: 'unsupported', what: 'a `for` loop' };
  }
}
