/** Every operator and built-in function, on one case of each operand. */
import { FALSE, TRUE, type Bdd } from '../../symbolic/bdd.ts';
import { combine } from '../values/cases.ts';
import { compare, match } from './comparing.ts';
import { edit, makeCommunity, prepend } from './editing.ts';
import { member } from './members.ts';
import { calculate } from './numbers.ts';
import { always, bool, ERROR, opaque, VOID } from '../values/values.ts';
import type { Cases, OperatorSite, Value } from '../values/values.ts';

export function operate(site: OperatorSite, operator: string, operands: readonly Value[]): Value | Cases {
  const [left = VOID, right = VOID] = operands;
  switch (operator) {
    case '+':
    case '-':
    case '*':
    case '/':
      return calculate(site, operator, left, right);
    case '=':
    case '<':
    case '<=':
      return compare(site, operator, left, right);
    case '>':
      return compare(site, '<', right, left);
    case '>=':
      return compare(site, '<=', right, left);
    case '!=':
      return negate(site, compare(site, '=', left, right));
    case '~':
      return match(site, left, right);
    case '!~':
      return negate(site, match(site, left, right));
    case '!':
      return negate(site, left);
    case '(,)':
    case '(,,)':
      return makeCommunity(site, operands);
    case 'defined':
      return bool(isDefined(left));
    case 'add':
    case 'delete':
    case 'filter':
      return edit(site, operator, left, right);
    case 'prepend':
      return prepend(site, left, right);
    case 'format':
      return opaque(site, '`format`');
    default:
      return member(site, operator, left, right);
  }
}

function negate(site: OperatorSite, truth: Value | Cases): Cases {
  return combine(site, ['kind' in truth ? always(truth) : truth], ([value]) =>
    value?.kind === 'bool' ? bool(site.space.not(value.when)) : ERROR,
  );
}

function isDefined(value: Value): Bdd {
  if (value.kind === 'list') return value.list.isDefined;
  return value.kind === 'void' || (value.kind === 'bgppath' && !value.isDefined) ? FALSE : TRUE;
}
