/** Real routers behind the proxy. What the trace says that a router was sent is held against what the router shows. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { encodeMessage } from '../../../codecs/bgp/framing.ts';
import { ObservedRoutes } from '../../../explore/live/observed-routes.ts';
import { readPeerings } from '../../../explore/live/birdc/peerings.ts';
import { parseShownRoutes } from '../../../explore/live/birdc/shown-routes.ts';
import { formatPath, formatPrefix, type Route } from '../../../model/bgp.ts';
import { eventually } from '../../support/bird-lab.ts';
import { cli, readRunFolder } from '../../support/cli.ts';
import { folderWith, parseJsonLines } from '../../support/files.ts';
import { RUNTIMES } from '../../support/needs.ts';
import { routersUp } from '../../support/routers.ts';

const AS = { sender: 4_200_000_001, modern: 64_501, old: 64_502 };
const HOST = { sender: 11, modern: 12, old: 13 };
type Name = keyof typeof AS;

function peering(own: Name, other: Name, settings: string, channel = '') {
  const policy = `import all; export ${own === 'sender' ? 'all' : 'none'}; ${channel}`;
  return `protocol bgp ${other} {
    local as ${AS[own]}; neighbor 10.80.0.${HOST[other]} as ${AS[other]}; multihop; ${settings}
    connect delay time 1; connect retry time 1; error wait time 1, 2; passive ${own === 'sender' ? 'off' : 'on'};
    ipv4 { ${policy} };
    ipv6 { ${policy} next hop address 2001:db8::1; };
  }`;
}

const MODERN = ['enable extended messages;', 'add paths on;'] as const;
const manyCommunities = Array.from(
  { length: 400 },
  (_, index) => `bgp_large_community.add((1, 2, ${index}));`,
);

const CONFIGURATIONS = {
  sender: `
    protocol static { ipv4;
      route 10.1.0.0/16 unreachable { bgp_path.prepend(70000); bgp_community.add((1, 2)); };
      route 10.2.0.0/16 unreachable { bgp_path.prepend(2); };
      route 10.3.0.0/16 unreachable { bgp_path.prepend(3); };
      route 10.4.0.0/16 unreachable { ${manyCommunities.join(' ')} };
    }
    protocol static second { ipv4 { preference 1; }; route 10.1.0.0/16 unreachable { bgp_path.prepend(4); }; }
    protocol static { ipv6; route 2001:db8:1::/48 unreachable; }
    ${peering('sender', 'modern', ...MODERN)}
    protocol bgp old {
      local as 64500; neighbor 10.80.0.13 as ${AS.old}; multihop; connect delay time 1; connect retry time 1;
      ipv4 { import none; export where net = 10.1.0.0/16; };
    }`,
  modern: peering('modern', 'sender', ...MODERN),
  old: `protocol bgp sender {
    local as ${AS.old}; neighbor 10.80.0.11 as 64500; multihop; passive; enable as4 off;
    ipv4 { import all; export none; };
  }`,
};

const FAULTS = `version: 1
steps:
  - when: { at: after-follower-send, message: UPDATE, to: modern, where: { originAs: 2 } }
    inject: [drop]
  - when: { at: after-follower-send, message: UPDATE, to: modern, where: { withdrawn: 1 } }
    inject: [{ delay: 300ms }, duplicate]
`;

function routersFolder() {
  const names = Object.keys(AS) as Name[];
  const services = names.map((name) => [
    name,
    {
      image: '${BIRD_IMAGE}',
      command: 'bird -f -c /bird.conf -s /tmp/bird.ctl',
      volumes: [`./${name}.conf:/bird.conf:ro`],
      networks: { link: { ipv4_address: `10.80.0.${HOST[name]}` } },
    },
  ]);
  const files = names.map((name) => [
    `${name}.conf`,
    `log stderr all; router id 10.80.0.${HOST[name]}; protocol device {}\n${CONFIGURATIONS[name]}\n`,
  ]);
  const networks = { link: { ipam: { config: [{ subnet: '10.80.0.0/24' }] } } };
  return folderWith({
    ...Object.fromEntries(files),
    'compose.yml': stringify({ services: Object.fromEntries(services), networks }),
    'faults.yml': FAULTS,
  });
}

const summaryOf = (routes: Route[]) =>
  routes
    .map(({ prefix, attributes: { path, communities, largeCommunities } }) =>
      [formatPrefix(prefix), formatPath(path), communities ?? '', largeCommunities ?? ''].join(' ').trim(),
    )
    .sort();

test.for(RUNTIMES)(
  'on %s, every dialect is decoded, and faults reach the UPDATEs they name',
  async (runtime, context) => {
    const folder = routersFolder();
    const up = await routersUp(
      context,
      join(folder, 'compose.yml'),
      runtime,
      '--faults',
      join(folder, 'faults.yml'),
    );
    const [sender, modern, old] = await Promise.all(Object.keys(AS).map(up.router));
    const agreed = async (name: Name, { control }: typeof modern, count: number) => {
      const observed = new ObservedRoutes(join(up.out, 'trace.jsonl'), name);
      const [shown, traced] = await eventually(`${name} has ${count} routes`, async () => {
        const [{ routerId }] = await readPeerings(control);
        const both = [parseShownRoutes(await control.run('show route all')), await observed.from(routerId)];
        return both.every(({ length }) => length === count) && both.map(summaryOf);
      });
      expect(traced).toEqual(shown);
      return shown;
    };

    expect(await agreed('modern', modern, 5)).toEqual([
      '10.1.0.0/16 4200000001 4',
      '10.1.0.0/16 4200000001 70000 1,2',
      '10.3.0.0/16 4200000001 3',
      expect.stringMatching(/^10.4.0.0\/16 4200000001 +1,2,0,.*,1,2,399$/),
      '2001:db8:1::/48 4200000001',
    ]);
    await sender.control.run('disable second');
    expect(await agreed('modern', modern, 4)).not.toContain('10.1.0.0/16 4200000001 4');
    await old.learns('70000');
    await agreed('old', old, 1);
    expect((await readPeerings(modern.control))[0].agreement.sending).toEqual({
      hasFourByteAs: true,
      pathIds: ['ipv4', 'ipv6'],
      mostBytes: 65_535,
    });

    up.child.kill('SIGINT');
    const { status, output } = await up.ended;
    expect(status, output).toBe(0);
    const { messages } = readRunFolder(up.out);
    const [dropped, delayed] = messages.filter(({ faults }) => faults);
    expect(dropped).toMatchObject({
      fields: { prefixes: expect.stringContaining('10.2.0.0/16#') },
      faults: [{ model: 'forged' }],
    });
    expect(delayed.deliveredMs - delayed.ms).toBeGreaterThanOrEqual(295);
    expect(delayed.faults[1]).toMatchObject({ fault: 'duplicate', deliveredMs: expect.any(Number) });

    // The same bytes, decoded offline.
    const recorded = messages.filter(
      ({ connection, fields }) => connection === dropped.connection && fields.body,
    );
    const sides = ['sender', 'modern'].map((name) => {
      const own = recorded.filter(({ from }) => from === name);
      const bytes = own.map(({ type, fields }) => encodeMessage(type, Buffer.from(fields.body, 'base64')));
      writeFileSync(join(folder, name), Buffer.concat(bytes));
      return own;
    });
    const decoded = await cli(
      ['decode', '--codec', 'bgp', '--dialer', 'sender', '--listener', 'modern', '--json'],
      { cwd: folder },
    );
    expect(parseJsonLines(decoded.stdout).map(({ fields }) => fields)).toEqual(
      sides.flat().map(({ fields }) => fields),
    );
  },
);
