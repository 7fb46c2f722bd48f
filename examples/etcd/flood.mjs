// A plug-in that adds the fault `flood`: it keeps many idle connections open to a member's client port.
import { connect } from 'node:net';

/** Resolves to the socket once it is connected, or to nothing if the member refuses it. */
function open({ host, port }) {
  return new Promise((resolve) => {
    const socket = connect(port, host, () => resolve(socket));
    socket.on('error', () => resolve(undefined));
  });
}

export default ({ settings: { onNode, integer, duration } }) => ({
  faults: {
    flood: {
      // flood: { node: leader, connections: 200, for: 2s }
      settings: onNode({ connections: integer(1, 500), for: duration.optional() }),
      draw: ({ node, random, durationMs }) => ({
        node: node(),
        connections: random.integer(50, 500),
        forMs: durationMs(),
      }),
      shrink: (fault) => [{ ...fault, connections: Math.floor(fault.connections / 2) }],
      story: { start: '{node} is flooded with connections.', end: 'The flood {place} ends.' },

      async start({ node, connections }, cluster) {
        const tries = Array.from({ length: connections }, () => open(cluster.addressOf(node)));
        const sockets = (await Promise.all(tries)).filter(Boolean);
        return {
          async stop() {
            for (const socket of sockets) socket.destroy();
            return { touched: sockets.length, unit: 'connection' };
          },
        };
      },
    },
  },
});
