/** Recognises the statements that log, in any of the languages, by what logging libraries commonly call things. */
import type { Node } from 'web-tree-sitter';
import { ANY_TEXT, patternOf } from '../log-pattern.ts';

export interface LogStatement {
  readonly line: number;
  /** The message as it is written in the source. */
  readonly format: string;
  /** Matches the line that it prints. */
  readonly pattern: string;
}

/** How many statements may lie between a point and the log statement that stands for it. */
const REACH = 2;

const LOGGER = /\b(\w?log|logger|logging|logrus|lg|zap|syslog|spdlog|tracing)\b/;
const LEVEL = /\b(info?|notice|war(n|ning)?|err(or)?|severe|crit(ical)?|fatal|panic|print)(f|ln|w)?\b/;
const PRINTER =
  /^((fmt|system (out|err)|std) )?(e?print(f|ln)?|puts|cout|cerr|clog|fprintf std(out|err)|info|warn|error)$/;
/** These levels are usually off, and these macros print only sometimes. */
const QUIET = /\b(debug|dbg|trace|fine[rst]*|v|vlog|dlog|verbose|if|every|once)f?\b/;

const STRING = /string_literal$/;
const QUOTES = /^\w*#*("""|"|`)|("""|"|`)#*$/g;
const RAW_CPP_QUOTES = /^R"\w*\(|\)\w*"$/g;
const FIELD_KEY = /^[\w.-]*$/;
const PLAIN_STATEMENT = /^(expression|assignment|inc|dec)_statement$|declaration$/;
const LEAVES = /\b(return|break|continue|goto|throw|panic|exit|abort|if|match|while|for|loop)\b|\?|RETURN/;

/** A logging call, taken apart. */
interface LogCall {
  readonly callee: string;
  readonly operands: readonly Node[];
}

function callOf(node: Node): LogCall | undefined {
  if (node.type === 'macro_invocation') {
    const tokens = node.lastNamedChild?.namedChildren ?? [];
    // A string after `target:` or `key =` is a field's value.
    const operands = tokens.filter((token) => /^[(,]$/.test(token.previousSibling?.text ?? ''));
    return { callee: node.firstNamedChild?.text ?? '', operands };
  }
  const list = node.childForFieldName('arguments');
  if (!list) return undefined;
  const operands = list.namedChildren.filter(({ isExtra }) => !isExtra);
  return { callee: node.text.slice(0, list.startIndex - node.startIndex), operands };
}

function operandsOf(node: Node, operator: string): Node[] {
  const isJoined = node.type === 'binary_expression' && node.childForFieldName('operator')?.text === operator;
  return isJoined ? node.namedChildren.flatMap((side) => operandsOf(side, operator)) : [node];
}

/** The text of an expression, with a placeholder for all that is known only at run time. */
function formatOf(node: Node): string {
  if (STRING.test(node.type)) {
    return node.text.replace(node.text.startsWith('R"') ? RAW_CPP_QUOTES : QUOTES, '');
  }
  if (/^((std::)?endl|'\\n')$/.test(node.text)) return '\n';
  if (node.type === 'concatenated_string') return node.namedChildren.map(formatOf).join('');
  const terms = operandsOf(node, '+');
  if (terms.length > 1) return terms.map(formatOf).join('');
  const call = callOf(node);
  return call?.operands[0] && /(Sprintf|\bformat)$/.test(call.callee) ? formatOf(call.operands[0]) : ANY_TEXT;
}

/** What says whether an expression logs and at which level, and the message if it does. */
function readExpression(expression: Node): { head: string; format: string } | undefined {
  const [stream, ...streamed] = operandsOf(expression, '<<');
  if (stream && streamed.length > 0) return { head: stream.text, format: streamed.map(formatOf).join('') };
  const call = callOf(expression);
  if (!call) return undefined;
  const formats = call.operands.map(formatOf);
  const position = formats.findIndex(
    (format, index) => format !== ANY_TEXT && (index === 0 || !FIELD_KEY.test(format)),
  );
  const format = formats[position];
  if (format === undefined) return undefined;
  const constants = call.operands
    .slice(0, position)
    .filter(({ text }) => /^[\w:.]*[A-Z]{3}$|^std(out|err)$/.test(text));
  return { head: [call.callee, ...constants.map(({ text }) => text)].join(' '), format };
}

function wordsOf(code: string): string {
  return code
    .replace(/"[^"]*"/g, '')
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[^a-z0-9]+/gi, ' ')
    .trim()
    .toLowerCase();
}

/** What the statement logs, if it does so at a level that is usually on and with enough fixed text to know it by. */
export function logAt(statement: Node): LogStatement | undefined {
  const expression = statement.type === 'expression_statement' ? statement.firstNamedChild : statement;
  const read = expression && readExpression(expression);
  if (!read) return undefined;
  const words = wordsOf(read.head);
  const isLog = (LOGGER.test(words) && LEVEL.test(words)) || PRINTER.test(words);
  const pattern = isLog && !QUIET.test(words) ? patternOf(read.format) : undefined;
  return pattern === undefined
    ? undefined
    : { line: statement.startPosition.row + 1, format: read.format, pattern };
}

function runsStraightOn(statement: Node): boolean {
  return PLAIN_STATEMENT.test(statement.type) && !LEAVES.test(statement.text);
}

function neighbour(node: Node, side: 'previousNamedSibling' | 'nextNamedSibling'): Node | null {
  const sibling = node[side];
  return sibling?.isExtra ? neighbour(sibling, side) : sibling;
}

/** The statement's own log, or else that of the nearest statement with no branch or jump between them. */
export function logNear(statement: Node): LogStatement | undefined {
  let log = logAt(statement);
  let earlier = neighbour(statement, 'previousNamedSibling');
  let later = runsStraightOn(statement) ? neighbour(statement, 'nextNamedSibling') : null;
  for (let distance = 0; !log && distance <= REACH; distance++) {
    log = (earlier && logAt(earlier)) ?? (later && logAt(later)) ?? undefined;
    earlier = earlier && runsStraightOn(earlier) ? neighbour(earlier, 'previousNamedSibling') : null;
    later = later && runsStraightOn(later) ? neighbour(later, 'nextNamedSibling') : null;
  }
  return log;
}
