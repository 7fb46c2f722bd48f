import { Writable } from 'node:stream';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Spool } from '../../../report/spool.ts';
import { SEEDED } from '../../support/codecs.ts';

/** Takes nothing while it is asleep. */
function sleepyReader() {
  const reader = { chunks: [], isAwake: false, next: undefined };
  const stream = new Writable({
    write(chunk, _, done) {
      reader.chunks.push(chunk);
      if (reader.isAwake) setImmediate(done);
      else reader.next = done;
    },
  });
  const wake = (isAwake) => {
    const { next } = reader;
    Object.assign(reader, { isAwake, next: undefined });
    next?.();
  };
  return { stream, wake, text: () => Buffer.concat(reader.chunks).toString() };
}

test('a reader that sleeps now and then gets all in order, and little waits in memory', async () => {
  const turns = fc.array(fc.tuple(fc.boolean(), fc.integer({ min: 1, max: 30 })), {
    minLength: 1,
    maxLength: 5,
  });
  const property = fc.asyncProperty(turns, async (all) => {
    const { stream, wake, text } = sleepyReader();
    const spool = new Spool(stream);
    let written = '';
    for (const [isAwake, lines] of [[false, 30], ...all]) {
      wake(isAwake);
      for (let line = 0; line < lines; line++) {
        const next = `${written.length} ${'é'.repeat(50_001)}\n`;
        written += next;
        spool.write(next);
        expect(stream.writableLength).toBeLessThan(1.2 * 2 ** 20);
        await new Promise(setImmediate);
      }
    }
    wake(true);
    await vi.waitUntil(() => stream.writableLength === 0, { timeout: 30_000 });
    expect(text() === written).toBe(true);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 8 });
});
