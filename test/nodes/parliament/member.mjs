// A member of the made-up protocol. The one that is given peers presides for ever, and all log each new sitting.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import grpc from '@grpc/grpc-js';
import { loadSync } from '@grpc/proto-loader';

const [name, ...peers] = process.argv.slice(2);
const definition = loadSync(`${import.meta.dirname}/parliament.proto`, { keepCase: true });
const { Chamber } = grpc.loadPackageDefinition(definition).parliament.v1;
const [ca, key, cert] = ['ca.crt', `${name}.key`, `${name}.crt`].map((file) =>
  readFileSync(`/certs/${file}`),
);

const heard = new Set();

function answer({ request: { heading } }, done) {
  if (!heard.has(heading.sitting)) console.log(`${heading.speaker} speaks in sitting ${heading.sitting}`);
  heard.add(heading.sitting);
  done(null, { heading, aye: true });
}

const server = new grpc.Server();
server.addService(Chamber.service, { Canvass: answer, Decree: answer });
const credentials = grpc.ServerCredentials.createSsl(ca, [{ private_key: key, cert_chain: cert }], true);
await promisify(server.bindAsync).call(server, '0.0.0.0:7000', credentials);

for (const peer of peers) void preside(peer);

async function preside(peer) {
  const client = new Chamber(`${peer}:7000`, grpc.credentials.createSsl(ca, key, cert), {
    'grpc.enable_http_proxy': 0,
  });
  const heading = { sitting: 1, speaker: name };
  for (let method = 'Canvass'; ; await sleep(50)) {
    const reply = await promisify(client[method])
      .call(client, { heading })
      .catch(() => undefined);
    if (reply) method = 'Decree';
  }
}
