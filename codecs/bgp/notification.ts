/** The NOTIFICATION message, with which a router ends a peering. */
import { Reader } from './fields.ts';

/** In the order of their codes, which start at 1. */
const ERRORS = [
  'bad message header',
  'bad OPEN',
  'bad UPDATE',
  'hold timer expired',
  'unexpected message',
  'cease',
  'bad ROUTE-REFRESH',
];

export interface Notification {
  readonly code: number;
  readonly subcode: number;
  readonly data: Buffer;
}

export function decodeNotification(body: Buffer): Notification {
  const reader = new Reader(body);
  return { code: reader.uint(1), subcode: reader.uint(1), data: reader.rest() };
}

export function describeNotification({ code, subcode }: Notification): string {
  return `${ERRORS[code - 1] ?? 'unknown error'} (${code}/${subcode})`;
}
