/** The peer protocol of DCF, openGauss's consensus library, 3.0 to 6.0. Each connection carries messages one way. */
import type { Codec } from '../codec.ts';
import { Direction } from '../direction.ts';
import { CARRIERS, FIELD_NAMES, NATIVE_TYPES } from './commands.ts';
import { loadDecompressors } from './compression.ts';
import { DialerDecoder } from './dialer.ts';
import { isOpening, readAnswer, tlsPreamble } from './handshake.ts';

export const dcfCodec: Codec = {
  name: 'dcf',
  nativeTypes: NATIVE_TYPES,
  fieldNames: FIELD_NAMES,
  carriers: CARRIERS,
  // Frames stand alone and nothing checks their serial numbers, so one can be cut out, held back or repeated.
  dropModel: 'protocol',
  allowsOvertaking: true,
  allowsDuplicates: true,
  tlsPreamble,
  isOpening,
  prepare: loadDecompressors,
  open: () => ({ dialer: new DialerDecoder(), listener: new Direction(readAnswer) }),
};
