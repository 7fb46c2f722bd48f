// Teaches conan-proxy a new system: raft-kv, whose peers speak hashicorp/raft with rqlite's prefix.

/** @type {import('conan-proxy').Plugin} */
export default ({ codecs, Refused }) => {
  const settings = {
    peers: [{ port: 7000 }],
    client: { port: 8000 },
    timeouts: { heartbeatMs: 50, electionMs: 500 },
  };

  function connect({ address, port, timeoutMs }) {
    const open = new Set();

    async function request(path, body) {
      const call = new AbortController();
      const timer = setTimeout(() => call.abort(new Error('timed out')), timeoutMs);
      open.add(call);
      try {
        const options = body ? { method: 'POST', body: JSON.stringify(body) } : {};
        const response = await fetch(`http://${address}:${port}${path}`, { ...options, signal: call.signal });
        if (response.ok) return await response.json();
        // Only `Refused` says that a write had no effect. After any other error it may still happen.
        throw new (response.status === 503 ? Refused : Error)((await response.text()).trim());
      } finally {
        clearTimeout(timer);
        open.delete(call);
      }
    }

    return {
      isConnected: () => true,
      read: (key) => request('/command', { f: 'read', key }),
      write: (key, value) => request('/command', { f: 'write', key, value }),
      compareAndSwap: (key, expected, value) => request('/command', { f: 'cas', key, expected, value }),
      readOwnCopy: (prefix) => request(`/copy?prefix=${encodeURIComponent(prefix)}`),
      status: () => request('/status'),
      close: () => open.forEach((call) => call.abort()),
    };
  }

  return {
    target: {
      name: 'raft-kv',
      codec: codecs.rqlite,
      recognise: ({ words }) => (words[0] === 'raft-kv' ? settings : undefined),
      connect,
      logPoints: [
        { point: 'became-candidate', pattern: /entering candidate state/, weight: 2 },
        { point: 'became-leader', pattern: /entering leader state/, weight: 3 },
        { point: 'log-conflict', pattern: /clearing log suffix/, weight: 8 },
      ],
    },
  };
};
