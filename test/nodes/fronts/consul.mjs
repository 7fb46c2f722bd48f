// A deliberately broken front for the Consul on this host. Each workload meets one or two flaws in it.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Writes that were never passed on, and that stale reads are shown all the same. */
const uncommitted = new Map();

async function consul(method, url, body) {
  const response = await fetch(`http://127.0.0.1:8500${url}`, { method, body: body || undefined });
  return [response.status, await response.text()];
}

const entry = (Key, value) => [200, JSON.stringify([{ Key, Value: btoa(value) }])];

async function answer(method, url, body) {
  const [, key = '', query] = /^\/v1\/kv\/(conan-proxy\/data\/\d+)(?:\?(.*))?$/.exec(url) ?? [];
  if (url.startsWith('/v1/txn')) {
    const steps = JSON.parse(body);
    const writes = steps.filter(({ KV }) => KV.Verb === 'set');
    return consul(method, url, JSON.stringify(writes.length > 1 ? steps.slice(0, -1) : steps));
  }
  if (url.startsWith('/v1/session/renew/')) {
    const renewed = await consul(method, url);
    await consul(method, url.replace('renew', 'destroy'));
    return renewed;
  }
  if (process.argv.includes('stale-reads')) {
    if (method === 'PUT' && /[02468]$/.test(key)) {
      uncommitted.set(key, body);
      return [500, 'leadership lost while committing log'];
    }
    if (query === 'stale' && uncommitted.has(key)) return entry(key, uncommitted.get(key));
    if (query === 'stale' && /[13]$/.test(key)) return entry(key, '-1');
  }
  return consul(method, url, body);
}

createServer(async (request, response) => {
  try {
    const [status, body] = await answer(request.method, request.url, await text(request));
    response.writeHead(status).end(body);
  } catch {
    response.destroy();
  }
}).listen(Number(process.argv[2]));
