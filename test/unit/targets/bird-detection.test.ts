import { expect, test } from 'vitest';
import { InputError } from '../../../model/errors.ts';
import { recognise } from '../../../targets/bird/recognise.ts';

function launch(command: string, files: Record<string, string> = {}, image?: string) {
  const filesAt = (path: string) => new Map(Object.entries(files).filter(([name]) => name === path));
  return { image, words: command.split(' ').filter(Boolean), environment: {}, filesAt };
}

test('a router runs bird, or leaves its command to an image of that name', () => {
  expect(recognise(launch('/usr/sbin/bird -f'))?.peers).toEqual([{ port: 179 }]);
  expect(recognise(launch('', {}, 'example/bird:2.0.12'))).toBeDefined();
  expect(recognise(launch('birdc show route', {}, 'example/bird'))).toBeUndefined();
  expect(recognise(launch('', {}, 'example/firebird'))).toBeUndefined();
});

test('ports and timers are those of the BGP protocols in the file that it is told to read', () => {
  const text = `
    # protocol bgp old { local port 1; }
    protocol bgp up { local 10.0.0.1 port 1179 as 1; ipv4 { import all; }; hold time 9; startup hold time 99; }
    protocol ospf { area 0 { interface "*" { password "for OSPF only"; }; }; }`;
  expect(recognise(launch('bird -fc/r.conf -u client', { '/r.conf': text }))).toMatchObject({
    peers: [{ port: 179 }, { port: 1179 }],
    timeouts: { heartbeatMs: 3000, electionMs: 9000 },
  });
});

test.each(['password "s3cret"', 'ttl security on'])('a peering with %s is refused by its line', (setting) => {
  const text = `/* two\nlines */\ntemplate bgp peers {\n  ipv4 { };\n  ${setting};\n}`;
  const attempt = () => recognise(launch('bird', { '/etc/bird/bird.conf': text }));
  expect(attempt).toThrow(InputError);
  expect(attempt).toThrow(/^\/etc\/bird\/bird.conf:5: .* cannot pass the proxy/);
});
