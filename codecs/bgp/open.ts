/** The OPEN message, and what two of them agree on. */
import { FAMILIES, type Family } from '../../model/bgp.ts';
import { inTwoBytes } from './as-path.ts';
import { counted, readAll, Reader, uints } from './fields.ts';
import { encodeMessage } from './framing.ts';
import { encodeFamily, FAMILY_CODES, familyOf, UNICAST } from './prefixes.ts';

const VERSION = 4;
const CAPABILITIES_PARAMETER = 2;
/** In place of the first parameter's type, it says that lengths take two bytes (RFC 9072). */
const LONG_PARAMETERS = 255;

const CAPABILITY = { family: 1, extendedMessages: 6, fourByteAs: 65, addPath: 69 } as const;
const READ_CODES: ReadonlySet<number> = new Set(Object.values(CAPABILITY));

const RECEIVES = 1;
const SENDS = 2;

export interface Capability {
  readonly code: number;
  readonly value: Buffer;
}

export interface Open {
  readonly as: number;
  readonly holdSeconds: number;
  readonly routerId: number;
  readonly families: readonly Family[];
  readonly hasFourByteAs: boolean;
  readonly hasExtendedMessages?: boolean;
  /** The families in which it can take path ids, and those in which it would send them. */
  readonly receivesPathIds?: readonly Family[];
  readonly sendsPathIds?: readonly Family[];
  /** Those that we carry without reading them, such as route refresh (2) and the role (9). */
  readonly otherCapabilities?: readonly Capability[];
}

/** How the UPDATEs in one direction of a connection are written. */
export interface Dialect {
  readonly hasFourByteAs: boolean;
  /** The families whose prefixes each follow a path id. */
  readonly pathIds: readonly Family[];
  readonly mostBytes: number;
}

/** What two present-day routers agree on unless they are told otherwise. */
export const USUAL_DIALECT: Dialect = { hasFourByteAs: true, pathIds: [], mostBytes: 4096 };

export function dialectOf(sender: Open, receiver: Open): Dialect {
  return {
    hasFourByteAs: sender.hasFourByteAs && receiver.hasFourByteAs,
    pathIds: (sender.sendsPathIds ?? []).filter((family) => receiver.receivesPathIds?.includes(family)),
    mostBytes: sender.hasExtendedMessages && receiver.hasExtendedMessages ? 0xffff : USUAL_DIALECT.mostBytes,
  };
}

export function decodeOpen(body: Buffer): Open {
  const reader = new Reader(body);
  const version = reader.uint(1);
  if (version !== VERSION) throw new Error(`an OPEN has the version ${version}`);
  const twoByteAs = reader.uint(2);
  const holdSeconds = reader.uint(2);
  const routerId = reader.uint(4);
  const capabilities = decodeCapabilities(reader.rest());
  const valuesOf = (wanted: number): Buffer[] =>
    capabilities.filter(({ code }) => code === wanted).map(({ value }) => value);

  const [fourByteAs] = valuesOf(CAPABILITY.fourByteAs);
  const families = valuesOf(CAPABILITY.family).flatMap((value) =>
    readAll(value, (each) => familyOf(each.uint(2), each.uint(2) & 0xff)),
  );
  const addPath = valuesOf(CAPABILITY.addPath).flatMap((value) =>
    readAll(value, (each) => ({ family: familyOf(each.uint(2), each.uint(1)), ways: each.uint(1) })),
  );
  const withPathIds = (way: number): Family[] =>
    FAMILIES.filter((wanted) => addPath.some(({ family, ways }) => family === wanted && ways & way));
  return {
    as: fourByteAs ? new Reader(fourByteAs).uint(4) : twoByteAs,
    holdSeconds,
    routerId,
    // A router that names no family is older than the capability, and speaks IPv4.
    families: families.length === 0 ? ['ipv4'] : families.filter((family) => family !== undefined),
    hasFourByteAs: fourByteAs !== undefined,
    hasExtendedMessages: valuesOf(CAPABILITY.extendedMessages).length > 0,
    receivesPathIds: withPathIds(RECEIVES),
    sendsPathIds: withPathIds(SENDS),
    otherCapabilities: capabilities.filter(({ code }) => !READ_CODES.has(code)),
  };
}

function decodeCapabilities(bytes: Buffer): Capability[] {
  const isLong = bytes[1] === LONG_PARAMETERS;
  const lengthSize = isLong ? 2 : 1;
  const parameters = new Reader(bytes.subarray(isLong ? 2 : 0)).counted(lengthSize);
  return readAll(parameters, (reader) => ({ type: reader.uint(1), value: reader.counted(lengthSize) }))
    .filter(({ type }) => type === CAPABILITIES_PARAMETER)
    .flatMap(({ value }) => readAll(value, (reader) => ({ code: reader.uint(1), value: reader.counted(1) })));
}

export function encodeOpen(open: Open): Buffer {
  const capabilities = capabilitiesOf(open).flatMap(({ code, value }) => [uints(1, code), counted(1, value)]);
  return encodeMessage(
    'OPEN',
    uints(1, VERSION),
    uints(2, inTwoBytes(open.as), open.holdSeconds),
    uints(4, open.routerId),
    counted(1, uints(1, CAPABILITIES_PARAMETER), counted(1, ...capabilities)),
  );
}

function capabilitiesOf(open: Open): Capability[] {
  const { receivesPathIds = [], sendsPathIds = [], otherCapabilities = [] } = open;
  const capabilities: Capability[] = open.families.map((family) => ({
    code: CAPABILITY.family,
    value: uints(2, FAMILY_CODES[family], UNICAST),
  }));
  if (open.hasFourByteAs) capabilities.push({ code: CAPABILITY.fourByteAs, value: uints(4, open.as) });
  if (open.hasExtendedMessages) capabilities.push({ code: CAPABILITY.extendedMessages, value: Buffer.of() });
  const addPath = FAMILIES.flatMap((family) => {
    const ways =
      (receivesPathIds.includes(family) ? RECEIVES : 0) | (sendsPathIds.includes(family) ? SENDS : 0);
    return ways ? [encodeFamily(family), uints(1, ways)] : [];
  });
  if (addPath.length > 0) capabilities.push({ code: CAPABILITY.addPath, value: Buffer.concat(addPath) });
  return [...capabilities, ...otherCapabilities];
}
