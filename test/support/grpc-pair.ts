/** The real proxy between a real gRPC client and server on loopback, which speak the made-up protocol. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createSecureContext } from 'node:tls';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';
import { onTestFinished, vi } from 'vitest';
import { grpcCodecOf } from '../../codecs/grpc/index.ts';
import { YamlFile } from '../../model/parsing/yaml-file.ts';
import { Proxy } from '../../proxy/proxy.ts';
import { readSequence } from '../../sequences/sequence-file.ts';
import { ROOT } from './files.ts';

const PROXY_ADDRESS = '127.0.78.1';
export const NODE_ADDRESS = '127.0.78.2';
const PROTO = join(ROOT, 'test/nodes/parliament/parliament.proto');

export const { Chamber } = grpc.loadPackageDefinition(
  loadSync(PROTO, { keepCase: true, longs: Number, defaults: true }),
).parliament.v1;

export const PARLIAMENT = {
  files: [{ path: 'parliament.proto', text: readFileSync(PROTO, 'utf8') }],
  messages: { Ballot: 'vote', Minutes: 'append', STAND: 'vote', PRESIDE: 'heartbeat' },
  fields: {
    term: ['heading.sitting', 'sitting'],
    index: ['after_clause', 'last_clause'],
    'log-term': ['after_sitting'],
    commit: ['enacted'],
    entries: ['clauses'],
    data: ['wording'],
    accepted: ['aye'],
    group: ['county'],
  },
};

export const until = (condition) => vi.waitUntil(condition, { interval: 2, timeout: 10_000 });

/** The proxy from n1 to a listener n2. */
export async function proxyTo(port, description, pem) {
  const codec = grpcCodecOf(description);
  const problems = [];
  const proxy = new Proxy({
    codec,
    nodes: ['n1', 'n2'],
    links: [
      {
        dialer: 'n1',
        listener: 'n2',
        peer: { address: NODE_ADDRESS },
        proxy: { address: PROXY_ADDRESS, port },
      },
    ],
    nemeses: [
      {
        kinds: ['#cut-bypasses'],
        start: async () => ({ stop: async () => ({ touched: 0, unit: 'packet' }) }),
      },
    ],
    identityOf: async (node) => createSecureContext({ cert: pem(`${node}.crt`), key: pem(`${node}.key`) }),
    onWarning: (text) => problems.push(text),
    onError: (error) => problems.push(error),
  });
  await proxy.listen();
  onTestFinished(() => proxy.close());
  const sighted = vi.spyOn(proxy.tracer, 'add');
  const messages = () =>
    sighted.mock.calls.map(([record]) => record).filter(({ kind }) => kind === 'message');

  const inject = (steps) =>
    proxy.inject(
      readSequence(new YamlFile('faults.yml', `version: 1\nsteps:\n${steps}`), {
        ...codec,
        nodes: ['n1', 'n2'],
        events: [],
        transport: codec,
      }),
    );
  return { proxy, address: `${PROXY_ADDRESS}:${port}`, inject, messages, problems };
}

/** `certificates` are those of `makeCertificates`, for n1 and n2. */
export async function grpcPair({ description, handlers = {}, certificates, options = {} } = {}) {
  /** What the server was given, and how each of its streams ended. */
  const received = [];
  const answer = ({ heading }) => ({ heading, aye: true });
  const unary = (call, done) => (received.push(call.request), done(null, answer(call.request)));
  const server = new grpc.Server({ 'grpc.max_receive_message_length': -1 });
  server.addService(Chamber.service, {
    Canvass: unary,
    Decree: unary,
    Post: unary,
    Debate(call) {
      call.on('data', (minutes) => (received.push(minutes), call.write(answer(minutes))));
      call.on('end', () => call.end());
      call.on('cancelled', () => received.push('over'));
    },
    ...handlers,
  });
  const pem = (name) => Buffer.from(certificates[`certs/${name}`]);
  const serverCredentials = certificates
    ? grpc.ServerCredentials.createSsl(
        pem('ca.crt'),
        [{ private_key: pem('n2.key'), cert_chain: pem('n2.crt') }],
        true,
      )
    : grpc.ServerCredentials.createInsecure();
  const port = await promisify(server.bindAsync).call(server, `${NODE_ADDRESS}:0`, serverCredentials);
  onTestFinished(() => server.forceShutdown());

  const proxied = await proxyTo(port, description, pem);

  const credentials = certificates
    ? grpc.credentials.createSsl(pem('ca.crt'), pem('n1.key'), pem('n1.crt'))
    : grpc.credentials.createInsecure();
  const client = new Chamber(proxied.address, credentials, {
    'grpc.enable_http_proxy': 0,
    'grpc.ssl_target_name_override': 'n2',
    'grpc.use_local_subchannel_pool': 1,
    ...options,
  });
  onTestFinished(() => client.close());
  const call = (method, ...args) => promisify(client[method]).call(client, ...args);
  return { ...proxied, server, client, call, received };
}
