import type { Timeline } from '../../data.ts';
import { checkbox, element } from '../dom.ts';
import type { Filter } from './filter.ts';
import { colourOf, familyOf } from '../diagram/palette.ts';

/** A long run is too much to search at every key. */
const TYPING_PAUSE_MS = 200;

/** The controls change `filter` in place. The classes' colours make them the arrows' legend too. */
export function filterBar({ nodes, arrows }: Timeline, filter: Filter, onChange: () => void): HTMLElement {
  const option = (label: string, isOn: boolean, set: (isOn: boolean) => void): HTMLElement =>
    checkbox(label, isOn, (value) => {
      set(value);
      onChange();
    });
  const showing = (name: string, hidden: Set<string>): HTMLElement =>
    option(name, true, (isOn) => (isOn ? hidden.delete(name) : hidden.add(name)));

  const families = [...new Set(arrows.map(({ record }) => familyOf(record.message)))].sort().map((family) => {
    const label = showing(family, filter.hiddenFamilies);
    label.style.color = label.style.accentColor = colourOf(family);
    return label;
  });
  const search = element('input', { type: 'search', placeholder: 'Search', ariaLabel: 'Search' });
  let timer: number | undefined;
  search.oninput = () => {
    filter.text = search.value;
    clearTimeout(timer);
    timer = window.setTimeout(onChange, TYPING_PAUSE_MS);
  };
  const group = (ariaLabel: string, labels: readonly HTMLElement[]): HTMLElement =>
    element('div', { role: 'group', ariaLabel }, ...labels);
  return element(
    'div',
    { className: 'bar' },
    group(
      'Nodes',
      nodes.map((node) => showing(node, filter.hiddenNodes)),
    ),
    group('Messages', families),
    group('Options', [
      option('routine messages', filter.showsRoutine, (isOn) => (filter.showsRoutine = isOn)),
      option('faulted only', filter.onlyFaulted, (isOn) => (filter.onlyFaulted = isOn)),
    ]),
    search,
  );
}
