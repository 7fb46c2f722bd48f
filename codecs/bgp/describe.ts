/** BGP messages as the trace shows them. */
import { formatAddress, formatPath, formatPrefix, originOf, type Destination } from '../../model/bgp.ts';
import { messageOf } from '../../model/errors.ts';
import type { Fields, Message } from '../../model/message.ts';
import { plainMessage } from '../codec.ts';
import { Reader } from './fields.ts';
import type { RawMessage } from './framing.ts';
import { decodeNotification } from './notification.ts';
import type { Open } from './open.ts';
import type { Peering } from './peering.ts';
import { familyOf } from './prefixes.ts';
import { decodeUpdate, type Update } from './update.ts';

export const FIELD_NAMES = [
  ...['as', 'holdSeconds', 'routerId', 'families', 'fourByteAs', 'extendedMessages'],
  ...['receivesPathIds', 'sendsPathIds'],
  ...['announced', 'withdrawn', 'prefixes', 'withdrawals', 'endOfTable', 'path', 'originAs', 'nextHop'],
  ...['med', 'localPreference', 'communities', 'largeCommunities'],
  ...['code', 'subcode', 'error', 'family', 'malformed', 'body'],
] as const;

type BgpFields = Partial<Record<(typeof FIELD_NAMES)[number], Fields[string]>>;

/** A message whose body makes no sense is still a message: its receiver decides what that costs. */
export function describe(raw: RawMessage, peering: Peering, sender: string, receiver: string): Message {
  let fields: BgpFields;
  try {
    fields = fieldsOf(raw, peering, sender, receiver);
  } catch (error) {
    fields = { malformed: messageOf(error) };
  }
  // With these two kinds whole in the trace, each peer's routes can be worked out from it.
  if (raw.type === 'OPEN' || raw.type === 'UPDATE') fields.body = raw.body.toString('base64');
  const nameOf = (end: string): string => {
    const open = peering.openOf(end);
    return open ? `AS${open.as}` : end;
  };
  return plainMessage(raw.type, nameOf(sender), nameOf(receiver), withoutBlanks(fields));
}

function withoutBlanks(fields: Partial<Fields>): Fields {
  const kept: Fields = {};
  for (const [name, value] of Object.entries(fields)) {
    if (value !== undefined && value !== '') kept[name] = value;
  }
  return kept;
}

function fieldsOf({ type, body }: RawMessage, peering: Peering, sender: string, receiver: string): BgpFields {
  switch (type) {
    case 'OPEN':
      return openFields(peering.noteOpen(sender, body));
    case 'UPDATE':
      return updateFields(decodeUpdate(body, peering.dialect(sender, receiver)));
    case 'NOTIFICATION':
      return decodeNotification(body);
    case 'ROUTE-REFRESH': {
      const reader = new Reader(body);
      const [afi, subcode, safi] = [reader.uint(2), reader.uint(1), reader.uint(1)];
      return { family: familyOf(afi, safi), subcode };
    }
    case 'KEEPALIVE':
      return {};
  }
}

function openFields(open: Open): BgpFields {
  return {
    as: open.as,
    holdSeconds: open.holdSeconds,
    routerId: formatAddress({ family: 'ipv4', address: BigInt(open.routerId) }),
    families: open.families.join(' '),
    fourByteAs: open.hasFourByteAs,
    extendedMessages: open.hasExtendedMessages,
    receivesPathIds: open.receivesPathIds?.join(' '),
    sendsPathIds: open.sendsPathIds?.join(' '),
  };
}

function updateFields({ announced, withdrawn, endOfTable }: Update): BgpFields {
  const attributes = announced[0]?.attributes;
  return {
    announced: announced.length,
    withdrawn: withdrawn.length,
    prefixes: announced.map(formatDestination).join(' '),
    withdrawals: withdrawn.map(formatDestination).join(' '),
    endOfTable,
    path: attributes && formatPath(attributes.path),
    originAs: attributes && originOf(attributes.path),
    nextHop: attributes?.nextHop && formatAddress(attributes.nextHop),
    med: attributes?.med,
    localPreference: attributes?.localPreference,
    communities: attributes?.communities?.map((parts) => parts.join(':')).join(' '),
    largeCommunities: attributes?.largeCommunities?.map((parts) => parts.join(':')).join(' '),
  };
}

function formatDestination({ prefix, pathId }: Destination): string {
  return pathId === undefined ? formatPrefix(prefix) : `${formatPrefix(prefix)}#${pathId}`;
}
