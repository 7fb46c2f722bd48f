// Teaches conan-proxy a new system: raft-kv, whose peers speak hashicorp/raft.

/** @type {import('conan-proxy').Plugin} */
export default ({ codecs, Refused }) => {
  const settings = {
    peers: [{ port: 7000 }],
    client: { port: 8080 },
    timeouts: { heartbeatMs: 50, electionMs: 500 },
  };

  function connect({ address, port, timeoutMs }) {
    const open = new Set();

    /** Gives the answer's JSON, or null if there is none. */
    async function request(method, path, body) {
      const call = new AbortController();
      const timer = setTimeout(() => call.abort(new Error('timed out')), timeoutMs);
      open.add(call);
      try {
        const response = await fetch(`http://${address}:${port}${path}`, {
          method,
          body,
          signal: call.signal,
        });
        const text = await response.text();
        if (method === 'GET' && response.status === 404) return null;
        if (response.ok) return text ? JSON.parse(text) : null;
        // Only `Refused` says that a write had no effect. After any other error it may still happen.
        throw new (response.status === 503 ? Refused : Error)(text.trim());
      } finally {
        clearTimeout(timer);
        open.delete(call);
      }
    }

    // The store holds text, and the workload's values are numbers.
    const asText = (value) => (value === null ? null : JSON.stringify(value));
    return {
      isConnected: () => true,
      read: (key) => request('GET', `/key/${key}`),
      write: (key, value) => request('PUT', `/key/${key}`, asText(value)),
      compareAndSwap: (key, expected, value) =>
        request('POST', `/cas/${key}`, JSON.stringify({ expected: asText(expected), value: asText(value) })),
      async readOwnCopy(prefix) {
        const copy = await request('GET', `/copy?prefix=${encodeURIComponent(prefix)}`);
        return Object.fromEntries(Object.entries(copy).map(([key, text]) => [key, JSON.parse(text)]));
      },
      status: () => request('GET', '/status'),
      close: () => open.forEach((call) => call.abort()),
    };
  }

  /** For `--fast`: changes how a member starts, and returns its new timers. */
  function shortenTimeouts(_launch, timeouts, editor) {
    const electionMs = Math.min(250, timeouts.electionMs);
    // Of a flag that is given twice, the last counts.
    return editor.addArguments(['raft-kv'], 'last', [`-timeout=${electionMs}ms`, '-log-entries=200'])
      ? { heartbeatMs: electionMs / 10, electionMs }
      : { problem: 'its command does not show where raft-kv is run' };
  }

  return {
    target: {
      name: 'raft-kv',
      codec: codecs['hashicorp-raft'],
      recognise: ({ words }) => (words[0] === 'raft-kv' ? settings : undefined),
      connect,
      shortenTimeouts,
      logPoints: [
        { point: 'became-candidate', pattern: /entering candidate state/, weight: 2 },
        { point: 'became-leader', pattern: /entering leader state/, weight: 3 },
        { point: 'log-conflict', pattern: /clearing log suffix/, weight: 8 },
      ],
    },
  };
};
