/** Whatever can be selected in the diagram, and its label. */
import { seconds } from '../../../model/words.ts';
import type { Arrow, Band, Caption, ClientCall, Note, FaultSpan } from '../data.ts';

export type Item = Arrow | Band | FaultSpan | ClientCall | Note | Caption;

export function timeOf(item: Item): number {
  if ('record' in item) return item.record.ms;
  return 'ms' in item ? item.ms : item.fromMs;
}

export function clock(ms: number): string {
  return seconds(ms, 4);
}

export function placeOf(item: Item): string {
  if ('record' in item) return `${item.record.from} → ${item.record.to}`;
  return 'nodes' in item ? item.nodes.join(', ') : (item.node ?? '');
}

export function labelOf(item: Item): string {
  if ('record' in item) {
    const faults = new Set(item.record.faults?.map(({ fault }) => fault));
    return faults.size > 0 ? `${item.label} [${[...faults].join(', ')}]` : item.label;
  }
  if ('role' in item) {
    return item.term === undefined || item.role === 'down' ? item.role : `${item.role}, term ${item.term}`;
  }
  return 'text' in item ? item.text : item.label;
}

/** All that is known of it. */
export function recordsOf(item: Item): readonly object[] {
  if ('record' in item) return [item.record];
  return 'records' in item ? item.records : [item];
}
