import type { OutgoingHttpHeaders } from 'node:http2';
import { getOrInsert } from '../../../model/maps.ts';

/** From names and values in turn. Node's own reading would join the values of a repeated name. */
export function headersOf(raw: readonly string[]): OutgoingHttpHeaders {
  const values = new Map<string, string[]>();
  for (let place = 0; place < raw.length; place += 2) {
    getOrInsert(values, raw[place] ?? '', () => []).push(raw[place + 1] ?? '');
  }
  return Object.fromEntries([...values].map(([name, all]) => [name, all.length > 1 ? all : all[0]]));
}
