/**
 * What to write into a vDSO to shift its wall clock. The vDSO is the small library that Linux maps into every process,
 * and through which C, Go and the JVM alike read the time.
 */
import { EnvironmentError } from '../../model/errors.ts';
import { CLOCK_FUNCTIONS, HOOK_CODE, hookOffsetOf } from './hooks.ts';

/** The start of a 64-bit little-endian ELF file, and its number for x86-64. */
const ELF_64 = Buffer.from('\x7fELF\x02\x01', 'latin1');
const X86_64 = 62;
const [SEGMENT_BYTES, TAG_BYTES, SYMBOL_BYTES] = [56, 16, 24];
const SEGMENTS = { load: 1, dynamic: 2 };
const TAGS = { hash: 4, strings: 5, symbols: 6 };

const JUMP = 0xe9;
export const JUMP_BYTES = 5;

/** The hooks and their data take the end of the mapping, which has only padding and what a debugger reads. */
const AREA_BYTES = 160;
const SLOT_BYTES = 8;

export interface Write {
  readonly offset: number;
  readonly bytes: Buffer;
}

export interface Patch {
  /** In order, and safe while the process runs. */
  readonly writes: readonly Write[];
  /** To be written last, and only while no thread is inside the bytes that they replace. None once they are in. */
  readonly jumps: readonly Write[];
}

/** What is left to write into `vdso`, the whole mapping as a process has it now. */
export function patchFor(vdso: Buffer, shiftMs: number): Patch {
  const area = vdso.length - AREA_BYTES;
  const { entries, loadedBytes } = readElf(vdso);
  if (area < loadedBytes) throw new EnvironmentError("this kernel's vDSO has no room for our code");
  const jumps = CLOCK_FUNCTIONS.map((name): Write => {
    const offset = entries.get(`__vdso_${name}`);
    if (offset === undefined) throw new EnvironmentError(`this kernel's vDSO has no ${name} to replace`);
    const bytes = Buffer.alloc(JUMP_BYTES, JUMP);
    bytes.writeInt32LE(area + hookOffsetOf(name) - (offset + JUMP_BYTES), 1);
    return { offset, bytes };
  }).filter((jump) => !holds(vdso, jump));

  const slots = area + HOOK_CODE.length;
  const selector = slots + 2 * SLOT_BYTES;
  const shift = Buffer.alloc(SLOT_BYTES);
  shift.writeBigInt64LE(BigInt(Math.round(shiftMs * 1000)) * 1000n);
  const inSlot = (slot: number): Write => ({ offset: slots + slot * SLOT_BYTES, bytes: shift });
  const setIn = (slot: number): Write[] => [inSlot(slot), { offset: selector, bytes: Buffer.of(slot) }];

  if (jumps.length < CLOCK_FUNCTIONS.length) {
    const inForce = vdso.readUInt8(selector);
    return { writes: holds(vdso, inSlot(inForce)) ? [] : setIn(1 - inForce), jumps };
  }
  if (shiftMs === 0) return { writes: [], jumps: [] };
  return { writes: [{ offset: area, bytes: HOOK_CODE }, ...setIn(0)], jumps };
}

function holds(vdso: Buffer, { offset, bytes }: Write): boolean {
  return vdso.subarray(offset, offset + bytes.length).equals(bytes);
}

/** Finds the functions as a loader does. The vDSO is linked at address 0, so an address is also an offset. */
function readElf(elf: Buffer): { entries: Map<string, number>; loadedBytes: number } {
  if (!holds(elf, { offset: 0, bytes: ELF_64 }) || elf.readUInt16LE(18) !== X86_64) {
    throw new EnvironmentError('only the clock of an x86-64 program can be shifted');
  }
  const word = (offset: number): number => Number(elf.readBigUInt64LE(offset));
  const table = (start: number, length: number, entryBytes: number): number[] =>
    Array.from({ length }, (_, index) => start + index * entryBytes);
  const find = (places: readonly number[], type: number): number => {
    const found = places.find((place) => elf.readUInt32LE(place) === type);
    if (found === undefined) {
      throw new EnvironmentError("this kernel's vDSO has a layout that we cannot read");
    }
    return found;
  };

  const segments = table(word(32), elf.readUInt16LE(56), SEGMENT_BYTES);
  const dynamic = find(segments, SEGMENTS.dynamic);
  const tags = table(word(dynamic + 8), word(dynamic + 32) / TAG_BYTES, TAG_BYTES);
  const valueOf = (tag: number): number => word(find(tags, tag) + 8);
  const symbols = table(valueOf(TAGS.symbols), elf.readUInt32LE(valueOf(TAGS.hash) + 4), SYMBOL_BYTES);
  const entries = symbols
    .filter((symbol) => word(symbol + 16) >= JUMP_BYTES)
    .map((symbol): [string, number] => {
      const name = valueOf(TAGS.strings) + elf.readUInt32LE(symbol);
      return [elf.toString('latin1', name, elf.indexOf(0, name)), word(symbol + 8)];
    });
  return { entries: new Map(entries), loadedBytes: word(find(segments, SEGMENTS.load) + 32) };
}
