// The proxy of a client port against a member that only says what it was asked.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { tcpCodec } from '../../../codecs/tcp/index.ts';
import { Proxy } from '../../../proxy/proxy.ts';

const [PROXY_ADDRESS, MEMBER_ADDRESS] = ['127.0.78.1', '127.0.78.2'];

test('odd requests are passed on or reset, and the next client is served', async () => {
  const member = createServer((request, response) =>
    response.write(`asked ${request.url}`, () => response.end()),
  );
  await once(member.listen(0, MEMBER_ADDRESS), 'listening');
  const { port } = member.address();
  const link = {
    node: 'n1',
    member: { address: MEMBER_ADDRESS, port },
    proxy: { address: PROXY_ADDRESS, port },
  };
  const proxy = new Proxy({ codec: tcpCodec, nodes: ['n1'], links: [], clientLinks: [link] });
  await proxy.listen();
  onTestFinished(() => proxy.close().then(() => void member.close()));
  const ask = (...lines) => {
    const socket = connect(port, PROXY_ADDRESS);
    socket.write([...lines, 'Host: n1', '', ''].join('\r\n'));
    return text(socket).catch(({ code }) => code);
  };

  expect(await ask('GET http://[x/ HTTP/1.1')).toBe('ECONNRESET');
  expect(await ask('GET http://[x/ HTTP/1.1', 'Connection: upgrade', 'Upgrade: websocket')).toBe(
    'ECONNRESET',
  );
  expect(await ask('GET /a HTTP/1.1', 'Trailer: x-sum', 'Connection: close')).toContain('asked /a');
  expect(await ask('GET /a//b?c HTTP/1.0')).toMatch(/\r\n\r\nasked \/a\/\/b\?c$/);
});
