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

export function decodeNotification(body: Buffer): { code: number; subcode: number; error: string } {
  const reader = new Reader(body);
  const [code, subcode] = [reader.uint(1), reader.uint(1)];
  return { code, subcode, error: `${ERRORS[code - 1] ?? 'unknown error'} (${code}/${subcode})` };
}
