// The parser, the interpreter and the oracle, without BIRD. test/cluster/explore.test.ts holds them against the real one.
import { describe, expect, test } from 'vitest';
import { parseConfiguration } from '../../../explore/config/parse.ts';
import { tokenise } from '../../../explore/config/tokens.ts';
import { readGrants } from '../../../explore/files/grants.ts';
import { readTable } from '../../../explore/files/table.ts';
import { Router } from '../../../explore/router.ts';
import { predict } from '../../../explore/prediction.ts';
import type { Family } from '../../../model/bgp.ts';

const PEERING = 'local as 3491; neighbor 10.0.0.2 as 17557;';

function routerOf(text: string) {
  return new Router(parseConfiguration(tokenise({ path: 'bird.conf', text }, () => [])));
}

interface Files {
  entitled?: string;
  anycast?: string;
  table?: string;
  family?: Family;
}

function explored(text: string, { entitled = '', anycast = '', table = '', family = 'ipv4' }: Files = {}) {
  const router = routerOf(text);
  const subject = {
    router,
    peering: router.peering('cust'),
    observed: [],
    table: readTable('table', Buffer.from(table)),
    entitled: entitled === 'none given' ? undefined : readGrants('entitled', Buffer.from(entitled)),
    anycast: readGrants('anycast', Buffer.from(anycast)),
  };
  const result = predict(subject, family);
  const ranges = (check: string) =>
    result.unconfirmed.filter((claim) => claim.check === check).flatMap((claim) => claim.ranges);
  return { ...result, ranges };
}

/** The body starts on line 1. */
function filtered(body: string, files: Files = {}, before = '') {
  const channel = `${files.family ?? 'ipv4'} { import filter f; export none; };`;
  return explored(`${before} filter f { ${body} } protocol bgp cust { ${PEERING} ${channel} }`, files);
}

describe('what is accepted', () => {
  test.each([
    ['net ~ [208.0.0.0/8{20,24}]', ['208.0.0.0/8{20,24}'], 126_976n],
    ['net ~ [10.1.0.0/16-]', undefined, 17n],
    ['net ~ 10.0.0.0/30', ['10.0.0.0/30+'], 7n],
    ['net ~ [10.0.0.0/9{9,9}, 10.128.0.0/9]', ['10.0.0.0/8{9,9}'], 2n],
    ['net ~ [10.0.0.0/8+] && net.len * 2 = 20', ['10.0.0.0/8{10,10}'], 4n],
    ['net = 10.0.0.0/8 || net = 11.0.0.0/8 && net.len > 8', [], 0n],
    [
      'net ~ [127.0.0.0/8+, 224.0.0.0/4+, 255.255.255.255/32, 0.0.0.0/24{24,25}]',
      ['0.0.0.0/24', '0.0.0.0/25'],
      2n,
    ],
    ['net ~ [2001:db8::/32+]', [], 0n],
  ])('%s', (condition, ranges, count) => {
    const result = filtered(`if ${condition} then accept; reject;`);
    expect(result.counts.outside).toBe(count);
    if (ranges) expect(result.ranges('leak')).toEqual(ranges);
  });

  test('IPv6 counts are exact beyond 2^64', () => {
    const { counts } = filtered('if net ~ [2001:db8::/32+] then accept;', { family: 'ipv6' });
    expect(counts.outside).toBe(2n ** 97n - 1n);
  });

  test.each([
    ['bgp_path.first = 1 && bgp_path.last = 2 && bgp_path.len = 2', true],
    ['bgp_path.first = 1 && bgp_path.last = 2 && bgp_path.len = 1', false],
    ['bgp_path.last = 2 && bgp_path !~ [1..5]', false],
    ['bgp_path.last = 3491', false],
    ['bgp_path ~ [1] && bgp_path ~ [2] && bgp_path.len = 1', true],
    ['bgp_path ~ [= 1 * 2 =] && bgp_path.first = 3', false],
    ['bgp_path.first != bgp_path.last && bgp_path.len < 2', false],
    ['(1, 2) ~ bgp_community && bgp_community !~ [(1, *)]', false],
    [
      '(1, 2) ~ bgp_community && (1, 2, 3) ~ bgp_large_community && bgp_community.len + bgp_large_community.len < 2',
      false,
    ],
    [
      'bgp_community.len + bgp_large_community.len > 150 && bgp_community.len < 99 && bgp_large_community.len < 99',
      true,
    ],
    ['bgp_path.len > 70000', false],
    ['filter(bgp_community, [(1, 1..2)]).len = 2', true],
    ['filter(bgp_community, [(1, 1..2)]).len = 3', false],
    ['bgp_med < 5 && !defined(bgp_med)', true],
    ['bgp_med + 1 = 1 && !defined(bgp_med)', false],
    ['!defined(bgp_local_pref)', true],
    ['bgp_med = 50 && bgp_med ~ [1..100, 5, 7]', false],
  ])('some UPDATE meets %s: %s', (condition, isPossible) => {
    const { counts, unknowns } = filtered(`if net = 10.0.0.0/8 && (${condition}) then accept;`);
    expect([counts.outside, unknowns]).toEqual([BigInt(isPossible), []]);
  });

  test('a community that the filter deletes first cannot open the way, and one that it keeps is named', () => {
    const body = (deleted: string) =>
      `bgp_community.delete([${deleted}]); if (3491, 666) ~ bgp_community && net ~ [10.0.0.0/8{32,32}] then accept;`;
    expect(filtered(body('(3491, *)')).unconfirmed).toEqual([]);
    expect(filtered(body('(3491, 0..665)')).unconfirmed).toMatchObject([
      { prefixes: '16777216', attempts: [{ needs: ['bgp_community ~ [(3491,666)]'] }] },
    ]);
  });

  test('300 independent tests make a witness each, and not 2^300 paths', () => {
    const tests = Array.from(
      { length: 300 },
      (_, n) => `if (0, ${n}) ~ bgp_community then bgp_community.add((1, ${n}));`,
    );
    const { expectedVerdicts, counts } = filtered(
      `${tests.join('\n')} if (1, 7) ~ bgp_community && net = 10.0.0.0/8 then accept;`,
    );
    expect(counts.outside).toBe(1n);
    expect(expectedVerdicts.size).toBeGreaterThan(300);
    expect(expectedVerdicts.size).toBeLessThan(310);
  });
});

describe('what is not understood', () => {
  test.each([
    ['for int n in bgp_path do { if n = 1 then reject; }', 'a `for` loop'],
    ['if ifname = "eth0" then accept;', '`ifname`'],
    ['if bgp_med * 2 = 4 then accept;', '`*` on a number that the peer chooses'],
    [
      'if (1, bgp_path.last) ~ bgp_community then accept;',
      'a community made from a number that the peer chooses',
    ],
    ['gw = 10.0.0.9; accept;', 'setting `gw`'],
    ['if net ~ flow4 { dst 10.0.0.0/8; } then accept;', 'the syntax at `{`'],
  ])('%s is unknown, with its line', (statement, what) => {
    expect(filtered(`\n\n${statement}\nreject;`).unknowns).toEqual([
      { file: 'bird.conf', line: 3, reason: `${what} is not supported` },
    ]);
  });

  test('it does no harm where no route gets to it, or no branch depends on it', () => {
    const body = `if net.type = NET_IP6 then unused(); bgp_large_community.add((1, 2, bgp_path.last));
      print ifname; if net = 10.0.0.0/8 then accept;`;
    const { unknowns, counts } = filtered(body, {}, 'function unused() { what is this; }');
    expect([unknowns, counts.outside]).toEqual([[], 1n]);
  });

  test('endless recursion is unknown', () => {
    expect(filtered('f0(); accept;', {}, 'function f0() { f0(); }').unknowns[0]?.reason).toMatch(/recursion/);
  });

  test('a ROA table from a cache is unknown only if its contents could let more in', () => {
    const before = 'roa4 table r; protocol rpki { roa4; remote "cache"; }';
    const files = { entitled: '10.0.0.0/8' };
    const guarded = filtered(
      'if roa_check(r) = ROA_INVALID then reject; if net = 10.0.0.0/8 then accept;',
      files,
      before,
    );
    expect([guarded.unknowns, guarded.unconfirmed]).toEqual([[], []]);
    const trusting = filtered('\nif roa_check(r) = ROA_VALID then accept;', files, before);
    expect(trusting.unknowns[0]).toMatchObject({ line: 2, reason: expect.stringMatching(/contents of r,/) });
  });
});

describe('the configuration', () => {
  test('a peer inherits from templates, and overrides part of a channel', () => {
    const router = routerOf(`timeformat protocol iso long; define US = 3000 + 491; ipv4 table t sorted
      template bgp base { local 10.0.0.1 port 1179 as US; ipv4 { table t; import none; export all; }; }
      template bgp customer from base { multihop 2; ipv6 { import all; export none; }; }
      protocol bgp 'cust-1' from customer { neighbor 2001:db8::2 as (US + 1); ipv4 { import all; }; }`);
    const peering = router.peering('cust-1');
    expect(peering).toMatchObject({
      localAs: 3491,
      remoteAs: 3492,
      isDirect: false,
      families: ['ipv4', 'ipv6'],
    });
    expect(router.entryOf(peering, 'ipv4')).toMatchObject({ table: 't', policy: { filter: 'all' } });
    expect(() => router.peering('base')).toThrow(
      'the peer base is a template; its BGP protocols are: cust-1',
    );
  });

  test.each([
    ['table own; peer table master4; import all; export where net = 10.0.0.0/8;'],
    ['table master4; peer table own; export all; import where net = 10.0.0.0/8;'],
  ])("a route in the peer's own table must pass the pipe too: %s", (pipe) => {
    const { ranges } = explored(`ipv4 table own; protocol pipe { ${pipe} }
      protocol bgp cust { ${PEERING} ipv4 { table own; import all; export all; }; }`);
    expect(ranges('leak')).toEqual(['10.0.0.0/8']);
  });

  test('the function syntax of later releases is read', () => {
    const before = 'function within(prefix p, int most) -> bool { return net ~ p && net.len <= most; }';
    expect(filtered('if within(10.0.0.0/8, 9) then accept;', {}, before).ranges('leak')).toEqual([
      '10.0.0.0/8{8,9}',
    ]);
  });
});

describe('the oracle', () => {
  const table = '0.0.0.0/0 1299\n20.0.0.0/22 1299 100\n20.0.1.0/24 1299 200\n30.0.0.0/23 17557\n';
  const files = { table, entitled: 'none given' };

  test("a prefix is the victim's whose route covers it most closely, and never the peer's own or the default", () => {
    const { unconfirmed } = filtered(
      'if net ~ [20.0.0.0/22{22,25}, 30.0.0.0/8+, 40.0.0.0/8+] then accept;',
      files,
    );
    expect(unconfirmed.map(({ check, victim, prefixes }) => `${check} ${victim?.as} ${prefixes}`)).toEqual([
      'more-specific 100 11',
      'more-specific 200 2',
      'origin-override 100 1',
      'origin-override 200 1',
    ]);
  });

  test('a filter that insists on the right origin hijacks nothing there', () => {
    const { unconfirmed } = filtered(
      'if net ~ [20.0.0.0/22{22,24}] && bgp_path.last = 100 then accept;',
      files,
    );
    expect(unconfirmed.map(({ check, ranges }) => `${check} ${ranges}`)).toEqual([
      'origin-override 20.0.1.0/24',
    ]);
  });

  test('anycast excuses a prefix, but only with its origin if it names one', () => {
    const body = 'if net = 20.0.1.0/24 then accept;';
    const excused = filtered(body, { table, anycast: '20.0.1.0/24' });
    expect([excused.unconfirmed, excused.counts.outside, excused.counts.leaks]).toEqual([[], 1n, 0n]);
    expect(filtered(body, { table, anycast: '20.0.1.0/24 112' }).ranges('leak')).toEqual(['20.0.1.0/24']);
  });

  test('a wrong origin inside the entitlement is no leak, and goes once the filter checks it', () => {
    const entitled = '30.0.0.0/23{23,24} 17557\n30.0.1.0/24 64999';
    const { counts, ranges } = filtered(
      'if net ~ [30.0.0.0/23{23,24}] && bgp_path.last ~ [17557, 64999] then accept;',
      { entitled },
    );
    expect([counts.outside, ranges('wrong-origin')]).toEqual([0n, ['30.0.0.0/23', '30.0.0.0/24']]);
    expect(
      filtered('if net ~ [30.0.0.0/23{23,24}] && bgp_path.last_nonaggregated = 17557 then accept;', {
        entitled,
      }).unconfirmed,
    ).toEqual([]);
  });
});
