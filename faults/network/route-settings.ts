import { z } from 'zod';
import { ANY_SCALAR, orShort } from '../../model/parsing/json-schema.ts';
import { oneOf, text } from '../../model/parsing/schemas.ts';
import { DIRECTIONS } from '../../model/routes.ts';

/** A single node may stand for a list of one. */
export const nodeList = orShort(
  z.preprocess(
    (nodes) => (Array.isArray(nodes) ? (nodes as unknown[]) : [nodes]),
    z.array(text).min(1, 'expected at least one node'),
  ),
  ANY_SCALAR,
);

/** These narrow a fault to some of its node's routes. */
export const ROUTE_SETTINGS = {
  peers: nodeList.optional(),
  direction: oneOf('direction', DIRECTIONS).optional(),
};
