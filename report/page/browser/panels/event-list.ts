/** What is in view, as text: for reading the logs beside the messages, and for the keyboard. */
import type { Span, Timeline } from '../../data.ts';
import { button, element, note, row, table, type Child } from '../dom.ts';
import { clock, labelOf, placeOf, timeOf, type Item } from '../item.ts';

const MOST_ROWS = 300;

export function eventList(timeline: Timeline, span: Span, onChoose: (item: Item) => void): Child[] {
  const isInView = (item: Item): boolean => span.fromMs <= timeOf(item) && timeOf(item) <= span.toMs;
  const kinds = Object.entries<readonly Item[]>({
    message: timeline.arrows,
    client: timeline.calls,
    fault: timeline.faults,
    log: timeline.notes,
  }).map(([kind, items]) => ({ kind, items: items.filter(isInView) }));
  const total = kinds.reduce((sum, { items }) => sum + items.length, 0);
  const rows = kinds
    .flatMap(({ kind, items }) => items.slice(0, MOST_ROWS).map((item) => ({ kind, item })))
    .sort((one, other) => timeOf(one.item) - timeOf(other.item))
    .slice(0, MOST_ROWS)
    .map(({ kind, item }) =>
      row([button(clock(timeOf(item)), () => onChoose(item)), kind, placeOf(item), labelOf(item)]),
    );
  return [
    table(['Time', 'Kind', 'Where', 'What'], element('tbody', {}, ...rows)),
    total > MOST_ROWS &&
      note(`These are the first ${MOST_ROWS} of ${total}. Zoom in or filter for the others.`),
  ];
}
