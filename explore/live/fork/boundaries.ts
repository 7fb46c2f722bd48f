/**
 * A busy router is nearly always in the middle of some peer's message, and would take whatever came next for the
 * rest of it. The rest is on the live socket, out of our reach, so the part that it has is turned into KEEPALIVEs.
 */
import { writeSync } from 'node:fs';
import { KEEPALIVE } from '../../../codecs/bgp/framing.ts';
import { SYSCALLS } from './linux/syscalls.ts';
import type { ControlledProcess } from './linux/controlled-process.ts';

/** The sizes of BIRD's buffer for a peering, without and with extended messages. */
const BUFFER_SIZES = [4096, 65_535];

const MARKER_BYTES = 16;
const MOST_CALLS_BEFORE_READ = 100_000;

/**
 * Runs a clone until it has read one byte from each peering. BIRD reads into the free end of its buffer, so the
 * arguments of that `read` tell how much it holds, and where. `peerings` maps its descriptors to our ends of them.
 */
export function finishMessages(clone: ControlledProcess, peerings: ReadonlyMap<number, number>): void {
  const unread = new Map(peerings);
  // The byte also keeps an old checkpoint's peerings up: BIRD postpones a hold timer while there is data to read.
  for (const ours of unread.values()) writeSync(ours, Buffer.alloc(1));
  while (unread.size > 0) {
    const read = clone.tracee.runToEntry(
      (at) => at.get('syscall') === SYSCALLS.read && unread.has(at.get('arg1')),
      MOST_CALLS_BEFORE_READ,
    );
    const ours = read && unread.get(read.get('arg1'));
    if (!read || ours === undefined) throw new Error('the clone does not read from its peers');
    unread.delete(read.get('arg1'));
    const held = heldBytes(clone, read.get('arg2'), read.get('arg3'));
    clone.tracee.runToSyscall();

    const keepalives = Buffer.alloc(Math.ceil((held + 1) / KEEPALIVE.length) * KEEPALIVE.length, KEEPALIVE);
    clone.write(read.get('arg2') - held, keepalives.subarray(0, held + 1));
    writeSync(ours, keepalives.subarray(held + 1));
  }
}

function heldBytes(clone: ControlledProcess, freeAt: number, freeBytes: number): number {
  const startsWithMarker = (held: number): boolean =>
    clone.read(freeAt - held, Math.min(held, MARKER_BYTES)).every((byte) => byte === 0xff);
  const held = BUFFER_SIZES.map((size) => size - freeBytes).find(
    (each) => each >= 0 && startsWithMarker(each),
  );
  if (held === undefined) throw new Error("the router's buffers are not those of BIRD 2");
  return held;
}
