/** BGP that the product reads but never writes. */
import {
  ATTRIBUTE,
  attributesWithoutNextHop,
  joinAttributes,
  nextHopAttribute,
  OPTIONAL,
} from '../../codecs/bgp/attributes.ts';
import { counted, uints } from '../../codecs/bgp/fields.ts';
import { encodeMessage } from '../../codecs/bgp/framing.ts';
import { encodeFamily } from '../../codecs/bgp/prefixes.ts';
import { addressBytes } from '../../model/bgp.ts';

/** As an MRT table dump holds them. */
export function encodeAttributes(attributes) {
  const { nextHop } = attributes;
  const wire = attributesWithoutNextHop(attributes, true);
  if (nextHop?.family === 'ipv4') wire.push(nextHopAttribute(nextHop));
  if (nextHop?.family === 'ipv6') {
    wire.push({ flags: OPTIONAL, type: ATTRIBUTE.reach, value: counted(1, addressBytes(nextHop)) });
  }
  return joinAttributes(wire);
}

export function encodeNotification({ code, subcode, data }) {
  return encodeMessage('NOTIFICATION', uints(1, code, subcode), data);
}

/** An UPDATE that withdraws nothing in its family. */
export function encodeEndOfTable(family) {
  const unreach = { flags: OPTIONAL, type: ATTRIBUTE.unreach, value: encodeFamily(family) };
  return encodeMessage('UPDATE', uints(2, 0), counted(2, joinAttributes(family === 'ipv4' ? [] : [unreach])));
}
