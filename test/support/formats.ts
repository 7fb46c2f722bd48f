import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJsonLines, ROOT } from './files.ts';

/** Every key in a file's records, with its type. */
function shapeOf(path: string) {
  const records = path.endsWith('.jsonl') ? readJsonLines(path) : [JSON.parse(readFileSync(path, 'utf8'))];
  return records.flatMap((record) =>
    Object.entries(record).map(([key, value]) => `${record.kind ?? ''} ${key}: ${typeof value}`),
  );
}

/** The keys that version 1 of a file had, and that a newly written one lacks. Formats may only grow. */
export function keysLost(sample: 'run' | 'campaign' | 'suite', out: string, name: string) {
  const written = new Set(shapeOf(join(out, name)));
  return shapeOf(join(ROOT, 'test/fixtures/formats/v1', sample, name)).filter((key) => !written.has(key));
}
