import type { Arrow, Timeline } from '../../data.ts';
import { labelOf, recordsOf } from '../item.ts';
import type { Item } from '../item.ts';
import { familyOf } from '../diagram/palette.ts';

export interface Filter {
  readonly hiddenNodes: Set<string>;
  readonly hiddenFamilies: Set<string>;
  showsRoutine: boolean;
  onlyFaulted: boolean;
  /** Looked for in every field of messages, operations and log lines, in any letter case. */
  text: string;
}

export function openFilter(): Filter {
  return {
    hiddenNodes: new Set(),
    hiddenFamilies: new Set(),
    showsRoutine: true,
    onlyFaulted: false,
    text: '',
  };
}

const searchable = new WeakMap<Item, string>();

/** Roles and faults always stay, since the rest is read against them. */
export function filtered(timeline: Timeline, filter: Filter): Timeline {
  const { hiddenNodes, hiddenFamilies, showsRoutine, onlyFaulted } = filter;
  const wanted = filter.text.trim().toLowerCase();
  const matches = (item: Item): boolean => wanted === '' || textOf(item).includes(wanted);
  const isShown = ({ record, isRoutine }: Arrow): boolean =>
    !hiddenNodes.has(record.from) &&
    !hiddenNodes.has(record.to) &&
    !hiddenFamilies.has(familyOf(record.message)) &&
    (showsRoutine || !isRoutine) &&
    (!onlyFaulted || record.faults !== undefined);
  return {
    ...timeline,
    nodes: timeline.nodes.filter((node) => !hiddenNodes.has(node)),
    arrows: timeline.arrows.filter((arrow) => isShown(arrow) && matches(arrow)),
    calls: timeline.calls.filter((call) => !hiddenNodes.has(call.node) && matches(call)),
    notes: timeline.notes.filter((note) => !hiddenNodes.has(note.node) && matches(note)),
  };
}

function textOf(item: Item): string {
  const text = searchable.get(item) ?? `${labelOf(item)} ${JSON.stringify(recordsOf(item))}`.toLowerCase();
  searchable.set(item, text);
  return text;
}
