import { button, element, row, type Child } from '../dom.ts';
import { labelOf, placeOf, recordsOf, type Item } from '../item.ts';

const LONGEST_TITLE = 80;
/** An append can carry thousands of entries. */
const MOST_FIELDS = 500;

/** Every field of what was clicked, by the names that it has in the run's files. */
export function detailsOf(item: Item, onClose: () => void): Child[] {
  const tables = recordsOf(item).map((record) => {
    const fields = fieldsOf(record, '');
    const more = fields.length > MOST_FIELDS && row(['…', `${fields.length - MOST_FIELDS} more`]);
    return element('table', {}, ...fields.slice(0, MOST_FIELDS).map((field) => row(field)), more);
  });
  const title = `${placeOf(item)}: ${labelOf(item)}`.slice(0, LONGEST_TITLE);
  return [button('×', onClose, 'Close'), element('h2', {}, title), ...tables];
}

function fieldsOf(value: unknown, path: string): [path: string, value: string][] {
  if (typeof value !== 'object' || value === null) return [[path, String(value)]];
  return Object.entries(value).flatMap(([name, inner]) => fieldsOf(inner, path ? `${path}.${name}` : name));
}
