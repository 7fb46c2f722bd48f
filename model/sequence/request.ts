/** HTTP requests to the members' client ports: how a step matches one. */
import type { NodeReference } from './node-reference.ts';
import { scalar } from '../parsing/schemas.ts';

/** Before the member has the request, and before the client has the response. */
export const REQUEST_POINTS = ['client-request', 'client-response'] as const;

export type RequestPoint = (typeof REQUEST_POINTS)[number];

export interface Request {
  readonly node: string;
  readonly method: string;
  /** Without its query, which may hold credentials and data. */
  readonly path: string;
}

/** What is absent matches anything. */
export interface RequestTrigger {
  readonly kind: 'request';
  readonly at: RequestPoint;
  readonly node?: NodeReference;
  readonly method?: string;
  /** How the path begins. */
  readonly path?: string;
}

export const httpMethod = scalar('an HTTP method, such as PUT', (typed) =>
  /^[a-z-]+$/i.test(typed) ? typed.toUpperCase() : undefined,
);

export function isRequestPath(typed: string): boolean {
  return /^\/[^?]*$/.test(typed);
}

export function isRequestPoint(at: string): at is RequestPoint {
  return REQUEST_POINTS.some((point) => point === at);
}
