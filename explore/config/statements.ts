/** Filters and functions. */
import { VOID } from '../filter/values/values.ts';
import { NotUnderstood, type TokenCursor } from './cursor.ts';
import { literal, parseExpression, parseMember, parseOperands, parseSetItem } from './expressions.ts';
import type { Arm, Expression, Routine, Statement, Variable } from './syntax.ts';
import type { Place } from './tokens.ts';

const TYPES =
  'int bool ip rd prefix pair quad ec lc string bytestring bgpmask bgppath clist eclist lclist'.split(' ');

export function newRoutine(place: Place, ...body: Statement[]): Routine {
  return { place, parameters: [], locals: [], body };
}

/** Reads what follows the name, into `routine`. */
export function parseRoutine(cursor: TokenCursor, routine: Routine): Routine {
  const read = (): Statement => {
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
    return parseBlock(cursor, routine, routine.place);
  };
  const skip = (): void => {
    cursor.skipTo('{');
    if (!cursor.skipBraces()) throw new NotUnderstood(cursor.peek());
  };
  routine.body.push(cursor.attempt(() => cursor.scoped(read), skip));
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

/** What follows an opening brace. */
function parseBlock(cursor: TokenCursor, routine: Routine, place: Place): Statement {
  return { place, kind: 'block', body: parseStatements(cursor, routine, () => cursor.take('}')) };
}

function parseStatements(cursor: TokenCursor, routine: Routine, isOver: () => boolean): Statement[] {
  return cursor.scoped(() => {
    const body: Statement[] = [];
    while (!isOver()) body.push(parseStatement(cursor, routine));
    return body;
  });
}

function parseStatement(cursor: TokenCursor, routine: Routine): Statement {
  const place = cursor.peek();
  if (cursor.take('{')) return parseBlock(cursor, routine, place);
  if (cursor.take('if')) return parseIf(cursor, routine, place);
  if (cursor.take('case')) return parseCase(cursor, routine, place);
  if (cursor.take('for')) return parseFor(cursor, routine, place);
  if (cursor.take('accept')) return { place, kind: 'accept', operands: parseOperands(cursor, ';') };
  if (cursor.take('reject') || cursor.take('error')) {
    return { place, kind: 'reject', operands: parseOperands(cursor, ';') };
  }
  if (cursor.take('print') || cursor.take('printn')) {
    return { place, kind: 'evaluate', operands: parseOperands(cursor, ';') };
  }
  const statement = parseSimpleStatement(cursor, routine, place);
  cursor.expect(';');
  return statement;
}

function parseSimpleStatement(cursor: TokenCursor, routine: Routine, place: Place): Statement {
  if (cursor.take('return')) return { place, kind: 'return', value: parseExpression(cursor) };
  if (cursor.sees(...TYPES)) {
    const variable = parseVariable(cursor);
    const value = cursor.take('=') ? parseExpression(cursor) : literal(place, VOID);
    routine.locals.push(declare(cursor, variable));
    return { place, kind: 'assign', variable, value };
  }
  if (cursor.take('unset', '(')) {
    const variable = parseTarget(cursor);
    cursor.expect(')');
    return { place, kind: 'unset', variable };
  }
  if (cursor.meaningOf(cursor.peek())?.kind === 'routine') {
    return { place, kind: 'evaluate', operands: [parseExpression(cursor)] };
  }
  const variable = parseTarget(cursor);
  return { place, kind: 'assign', variable, value: parseNewValue(cursor, place, variable) };
}

/** The variable that a statement changes. */
function parseTarget(cursor: TokenCursor): Variable {
  const token = cursor.next();
  const meaning = cursor.meaningOf(token);
  if (meaning?.kind !== 'variable') throw new NotUnderstood(token);
  return meaning.variable;
}

function parseNewValue(cursor: TokenCursor, place: Place, variable: Variable): Expression {
  if (cursor.take('.', 'empty')) return { place, kind: 'empty', type: variable.type };
  if (cursor.take('.')) return parseMember(cursor, { place, kind: 'variable', variable });
  cursor.expect('=');
  return parseExpression(cursor);
}

function parseIf(cursor: TokenCursor, routine: Routine, place: Place): Statement {
  const condition = parseExpression(cursor);
  cursor.expect('then');
  const yes = parseStatement(cursor, routine);
  const no = cursor.take('else') ? parseStatement(cursor, routine) : undefined;
  return { place, kind: 'if', condition, yes, no };
}

function parseCase(cursor: TokenCursor, routine: Routine, place: Place): Statement {
  const subject = parseExpression(cursor);
  cursor.expect('{');
  const arms: Arm[] = [];
  while (!cursor.take('}')) {
    const items = cursor.take('else:') ? 'else' : cursor.list(':', () => parseSetItem(cursor));
    arms.push({ items, body: parseStatements(cursor, routine, () => isArmOver(cursor)) });
  }
  return { place, kind: 'case', subject, arms };
}

/** A label is followed by a colon, a comma or two dots, or else starts as no statement can. */
function isArmOver(cursor: TokenCursor): boolean {
  if (cursor.peek().kind !== 'word') return !cursor.sees('{');
  return cursor.sees('else:') || [':', ',', '..'].includes(cursor.peek(1).text);
}

function parseFor(cursor: TokenCursor, routine: Routine, place: Place): Statement {
  cursor.scoped(() => {
    if (cursor.sees(...TYPES)) declare(cursor, parseVariable(cursor));
    cursor.skipTo('do');
    cursor.expect('do');
    parseStatement(cursor, routine);
  });
  return { place, kind: 'unsupported', what: 'a `for` loop' };
}
