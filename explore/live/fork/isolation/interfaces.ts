/** Look-alikes of the router's interfaces. Without them a clone's next scan would find none, and end its peerings. */
import { closeSync } from 'node:fs';
import { AF_NETLINK, cString, int32, SOCK_RAW } from '../linux/syscalls.ts';
import { attribute, attributesOf, change, CREATE, dump, REPLACE } from '../linux/netlink.ts';
import type { ControlledProcess } from '../linux/controlled-process.ts';

const [NEW_LINK, GET_LINK, NEW_ADDRESS, GET_ADDRESS] = [16, 18, 20, 22];

const LINK = { hardwareAddress: 1, name: 3, mtu: 4, info: 18 };
const LINK_INFO = { kind: 1, data: 2 };
const VETH_PEER = 1;
const LINK_HEADER_BYTES = 16;
const [UP, LOOPBACK, HAS_CARRIER] = [0x1, 0x8, 0x1_0000];

/** The peer, local and broadcast addresses. */
const ADDRESS_ATTRIBUTES = [1, 2, 4];
const ADDRESS_HEADER_BYTES = 8;
const IP_FAMILIES = [2, 10];
const NO_DUPLICATE_CHECK = 0x2;

/** As the kernel describes them. */
export interface Interfaces {
  readonly links: readonly Buffer[];
  readonly addresses: readonly Buffer[];
}

export function openNetlink(copy: ControlledProcess): number {
  return copy.call('socket', AF_NETLINK, SOCK_RAW, 0);
}

/** A socket stays in the network namespace in which it was made, whoever holds it. */
function inNetworkOf<Result>(copy: ControlledProcess, use: (socket: number) => Result): Result {
  const socket = copy.take(openNetlink(copy));
  try {
    return use(socket);
  } finally {
    closeSync(socket);
  }
}

export function readInterfaces(copy: ControlledProcess): Interfaces {
  return inNetworkOf(copy, (socket) => ({
    links: dump(socket, GET_LINK),
    addresses: dump(socket, GET_ADDRESS).filter((address) => IP_FAMILIES.includes(address.readUInt8())),
  }));
}

/** Each becomes a veth pair with both ends in the copy's namespace, so that nothing sent on it goes anywhere. */
export function imitateInterfaces(copy: ControlledProcess, { links, addresses }: Interfaces): void {
  const [indexOf, flagsOf] = [(link: Buffer) => link.readInt32LE(4), (link: Buffer) => link.readUInt32LE(8)];
  const lastIndex = Math.max(...links.map(indexOf));
  const pairs = links
    .filter((link) => !(flagsOf(link) & LOOPBACK))
    .map((link, position) => ({ link, farIndex: lastIndex + 1 + position }));
  inNetworkOf(copy, (socket) => {
    const raise = (index: number): void => change(socket, NEW_LINK, 0, linkHeader(index, UP));
    for (const { link, farIndex } of pairs) {
      change(socket, NEW_LINK, CREATE, linkHeader(indexOf(link)), ...vethLike(link, farIndex));
    }
    // Before the links are up, so that the link-local address that each would make for itself is already there.
    for (const address of addresses) change(socket, NEW_ADDRESS, CREATE | REPLACE, ...addressLike(address));
    for (const link of links) if (flagsOf(link) & UP) raise(indexOf(link));
    for (const { link, farIndex } of pairs) if (flagsOf(link) & HAS_CARRIER) raise(farIndex);
  });
}

function linkHeader(index: number, flags = 0): Buffer {
  return Buffer.concat([0, index, flags, flags].map(int32));
}

function vethLike(link: Buffer, farIndex: number): Buffer[] {
  const attributes = attributesOf(link.subarray(LINK_HEADER_BYTES));
  const mac = attributes.get(LINK.hardwareAddress);
  if (mac?.length !== 6 || mac.every((byte) => byte === 0)) attributes.delete(LINK.hardwareAddress);
  const mtu = attributes.get(LINK.mtu)?.readUInt32LE() ?? 0;
  if (mtu < 68 || mtu > 0xffff) attributes.delete(LINK.mtu);
  const far = attribute(VETH_PEER, linkHeader(farIndex), attribute(LINK.name, cString(`conan${farIndex}`)));
  return [
    ...only([LINK.name, LINK.mtu, LINK.hardwareAddress], attributes),
    attribute(LINK.info, attribute(LINK_INFO.kind, cString('veth')), attribute(LINK_INFO.data, far)),
  ];
}

function addressLike(address: Buffer): Buffer[] {
  const header = Buffer.from(address.subarray(0, ADDRESS_HEADER_BYTES));
  header.writeUInt8(NO_DUPLICATE_CHECK, 2);
  return [header, ...only(ADDRESS_ATTRIBUTES, attributesOf(address.subarray(ADDRESS_HEADER_BYTES)))];
}

function only(types: readonly number[], attributes: ReadonlyMap<number, Buffer>): Buffer[] {
  return [...attributes]
    .filter(([type]) => types.includes(type))
    .map(([type, value]) => attribute(type, value));
}
