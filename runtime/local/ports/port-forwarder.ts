/** Runs inside the sandbox, and joins each socket that it is sent to a published port. */
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import type { Endpoint } from '../../../model/cluster.ts';

process.on('message', (message, handle) => {
  const { address, port } = message as Endpoint;
  const outside = handle as Socket;
  outside.allowHalfOpen = true;
  const inside = connect({ host: address, port, allowHalfOpen: true, noDelay: true });
  pipeline(outside, inside, outside, () => inside.destroy());
});

process.on('disconnect', () => process.exit());
