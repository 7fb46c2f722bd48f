/** BGP-4 between routers, with four-byte AS numbers, IPv6, add-path and extended messages. */
import { sizeOf, type Codec, type Side } from '../codec.ts';
import { Direction } from '../direction.ts';
import { take, type Parser } from '../input.ts';
import { describe, FIELD_NAMES } from './describe.ts';
import { decodeHeader, HEADER_BYTES, MESSAGE_TYPES } from './framing.ts';
import { Peering } from './peering.ts';

function* readMessages(direction: Direction, peering: Peering, sender: Side, receiver: Side): Parser<never> {
  const { input } = direction;
  for (;;) {
    const { type, bodyBytes } = decodeHeader(yield* take(input, HEADER_BYTES));
    const body = yield* take(input, bodyBytes);
    const raw = input.cut();
    direction.emit({
      kind: 'message',
      size: sizeOf(raw),
      message: describe({ type, body }, peering, sender, receiver),
      // A second OPEN is an error that no router made, and what follows a lost one would be another.
      isRepeatable: type !== 'OPEN',
      deliver: () => ({ forward: raw }),
      drop: () => ({ close: type === 'OPEN' }),
    });
  }
}

export const bgpCodec: Codec = {
  name: 'bgp',
  roles: 'none',
  nativeTypes: MESSAGE_TYPES,
  fieldNames: FIELD_NAMES,
  // Messages stand alone, so one can be cut out. But BGP trusts TCP to lose none, and never sends one again.
  dropModel: 'forged',
  allowsOvertaking: false,
  allowsDuplicates: true,
  isOpening: (bytes) => bgpCodec.open().dialer.write(bytes)[0]?.kind === 'message',
  open(context) {
    const peering = new Peering();
    const decoderOf = (sender: Side, receiver: Side): Direction =>
      new Direction((direction) => readMessages(direction, peering, sender, receiver));
    if (context?.listenerOpening) decoderOf('listener', 'dialer').write(context.listenerOpening);
    return { dialer: decoderOf('dialer', 'listener'), listener: decoderOf('listener', 'dialer') };
  },
};
