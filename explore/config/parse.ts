import { EnvironmentError } from '../../model/errors.ts';
import { TokenCursor, NotUnderstood } from './cursor.ts';
import { parseExpression } from './expressions.ts';
import { parseProtocol } from './protocols.ts';
import { declare, newRoutine, parseRoutine, parseVariable } from './statements.ts';
import type { BirdConfiguration, Expression, BirdProtocol, TokenRange, Variable } from './syntax.ts';
import { formatPlace, type Token } from './tokens.ts';

/** BIRD has accepted the configuration, so what we cannot read in it is a limit of this parser, and not bad input. */
export function parseConfiguration(tokens: readonly Token[]): BirdConfiguration {
  try {
    return { tokens, ...parseTopLevel(new TokenCursor(tokens)) };
  } catch (error) {
    if (!(error instanceof NotUnderstood)) throw error;
    throw new EnvironmentError(`${formatPlace(error.place)}: ${error.message} is not supported`);
  }
}

function parseTopLevel(cursor: TokenCursor): Omit<BirdConfiguration, 'tokens'> {
  const protocols = new Map<string, BirdProtocol>();
  const defaultTables = new Map(Object.entries({ ipv4: 'master4', ipv6: 'master6' }));
  const customAttributes: Variable[] = [];
  const others: TokenRange[] = [];
  while (!cursor.isAtEnd) {
    const start = cursor.index;
    const first = cursor.peek();
    if (cursor.take(';')) continue;
    if (cursor.sees('protocol', 'template')) {
      const protocol = parseProtocol(cursor, protocols);
      protocols.set(protocol.name, protocol);
    } else if (cursor.take('function') || cursor.take('filter')) {
      const routine = newRoutine(first);
      cursor.define(cursor.name(), { kind: 'routine', routine });
      parseRoutine(cursor, routine);
    } else if (cursor.take('define')) parseDefinition(cursor);
    else if (cursor.take('attribute')) customAttributes.push(declare(cursor, parseVariable(cursor)));
    // Neither of the next two need end in a semicolon.
    else if (cursor.take('eval')) parseExpression(cursor);
    else if (cursor.take(first.text, 'table') || cursor.take(first.text, 'sadr', 'table')) {
      const name = cursor.name();
      cursor.take('sorted');
      cursor.skipBraces();
      if (!defaultTables.has(first.text)) defaultTables.set(first.text, name);
    } else {
      cursor.skipTo(';', '{');
      if (!cursor.skipBraces()) cursor.take(';');
      others.push({ key: first.text, start, end: cursor.index });
    }
  }
  return { protocols: [...protocols.values()], customAttributes, defaultTables, others };
}

function parseDefinition(cursor: TokenCursor): void {
  const name = cursor.name();
  cursor.expect('=');
  const read = (): Expression => {
    const expression = parseExpression(cursor);
    cursor.expect(';');
    return expression;
  };
  cursor.define(name, { kind: 'constant', definition: cursor.attempt(read, () => cursor.skipTo(';')) });
}
