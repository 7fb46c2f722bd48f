import type { Direction } from '../direction.ts';
import type { Parser } from '../input.ts';
import { ChunkReader } from './chunked.ts';
import { framingOf, type Head } from './head.ts';

/** Passes on a head that was just read, and its body as it arrives. */
export function* passThrough(head: Head, direction: Direction): Parser<void> {
  const { input } = direction;
  const framing = framingOf(head);
  direction.pass();
  if (framing === 'chunked') {
    const body = new ChunkReader(input);
    while (yield* body.hasMore()) {
      yield* body.takeSome(Infinity);
      direction.pass();
    }
    direction.pass();
  } else {
    for (let missing = framing; missing > 0;) {
      missing -= (yield* input.takeSome(missing)).length;
      direction.pass();
    }
  }
}
