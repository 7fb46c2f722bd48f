import type { Arrow, Timeline } from '../../data.ts';
import { colourOf, familyOf } from '../diagram/palette.ts';
import { checkbox, element } from '../dom.ts';
import { labelOf, recordsOf, type Item } from '../item.ts';

/** A long run is too much to search at every key. */
const TYPING_PAUSE_MS = 200;

const searchable = new WeakMap<Item, string>();

/** The classes' colours make their checkboxes the arrows' legend too. */
export function filterBar(timeline: Timeline, onChange: (shown: Timeline) => void): HTMLElement {
  const [hiddenNodes, hiddenFamilies] = [new Set<string>(), new Set<string>()];
  let [showsRoutine, onlyFaulted] = [true, false];
  const search = element('input', { type: 'search', placeholder: 'Search', ariaLabel: 'Search' });

  // Roles and faults always stay, since the rest is read against them.
  const apply = (): void => {
    const wanted = search.value.trim().toLowerCase();
    const matches = (item: Item): boolean => wanted === '' || textOf(item).includes(wanted);
    const isShown = ({ record, isRoutine }: Arrow): boolean =>
      !hiddenNodes.has(record.from) &&
      !hiddenNodes.has(record.to) &&
      !hiddenFamilies.has(familyOf(record.message)) &&
      (showsRoutine || !isRoutine) &&
      (!onlyFaulted || record.faults !== undefined);
    onChange({
      ...timeline,
      nodes: timeline.nodes.filter((node) => !hiddenNodes.has(node)),
      arrows: timeline.arrows.filter((arrow) => isShown(arrow) && matches(arrow)),
      calls: timeline.calls.filter((call) => !hiddenNodes.has(call.node) && matches(call)),
      notes: timeline.notes.filter((note) => !hiddenNodes.has(note.node) && matches(note)),
    });
  };
  let timer: number | undefined;
  search.oninput = () => {
    clearTimeout(timer);
    timer = window.setTimeout(apply, TYPING_PAUSE_MS);
  };

  const option = (label: string, isOn: boolean, set: (isOn: boolean) => void): HTMLElement =>
    checkbox(label, isOn, (value) => {
      set(value);
      apply();
    });
  const showing = (name: string, hidden: Set<string>): HTMLElement =>
    option(name, true, (isOn) => (isOn ? hidden.delete(name) : hidden.add(name)));
  const nodes = timeline.nodes.map((node) => showing(node, hiddenNodes));
  const traced = new Set(timeline.arrows.map(({ record }) => familyOf(record.message)));
  const families = [...traced].sort().map((family) => {
    const label = showing(family, hiddenFamilies);
    label.style.color = label.style.accentColor = colourOf(family);
    return label;
  });
  const options = [
    option('routine messages', showsRoutine, (isOn) => (showsRoutine = isOn)),
    option('faulted only', onlyFaulted, (isOn) => (onlyFaulted = isOn)),
  ];
  const groups = Object.entries({ Nodes: nodes, Messages: families, Options: options }).map(
    ([ariaLabel, labels]) => element('div', { role: 'group', ariaLabel }, ...labels),
  );
  return element('div', { className: 'bar' }, ...groups, search);
}

/** What the search looks in: every field of a message, operation or log line, in lower case. */
function textOf(item: Item): string {
  const text = searchable.get(item) ?? `${labelOf(item)} ${JSON.stringify(recordsOf(item))}`.toLowerCase();
  searchable.set(item, text);
  return text;
}
