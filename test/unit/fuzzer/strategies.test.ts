import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { consulCodec } from '../../../codecs/hashicorp/index.ts';
import { tcpCodec } from '../../../codecs/tcp/index.ts';
import { defaultKinds, descriptorOf, modelOf } from '../../../faults/index.ts';
import { CoverageWatch } from '../../../fuzzer/coverage.ts';
import { Generator } from '../../../fuzzer/generator.ts';
import { RoleSurvey } from '../../../fuzzer/role-survey.ts';
import { MAIN_MOTIFS, SETUP_MOTIFS } from '../../../fuzzer/motifs/scenario.ts';
import { Random } from '../../../model/random.ts';
import { createSearch } from '../../../fuzzer/strategies/index.ts';
import { STRATEGIES } from '../../../model/records/campaign.ts';
import { formatSequenceFile, readSequence } from '../../../sequences/sequence-file.ts';
import { FAULT_MODELS, isWithin } from '../../../model/sequence/sequence.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { raft } from '../../../protocols/raft/index.ts';
import { SEEDED } from '../../support/codecs.ts';

const nodes = ['n1', 'n2', 'n3'];
const flow = (from, message) => ({ from, message, perSecond: 100 });
const WRITES = [flow('leader', 'append'), flow('follower', 'append-reply'), flow('follower', 'proposal')];
const TRAFFIC = { writes: WRITES, reads: [...WRITES, flow('follower', 'read-index')] };
const faultsIn = (rounds) => rounds.flatMap(({ sequence }) => sequence).flatMap(({ inject }) => inject);

function searchOf(strategy, seed, { space = {}, options = {} } = {}) {
  const timeouts = { heartbeatMs: 50, electionMs: 500 };
  const usual = { nodes, transport: etcdCodec, timeouts, strongestModel: 'forged', faults: defaultKinds() };
  const workloads = Object.keys(TRAFFIC);
  const generator = new Generator({ ...usual, ...space }, new Random(seed));
  const settings = { workloads, mixable: workloads, hasClients: true, fixedTimerMs: 5000, ...options };
  return createSearch(strategy, generator, settings);
}

/** `outcomeOf` stands in for the cluster. */
function run(search, rounds, outcomeOf = () => ({})) {
  return Array.from({ length: rounds }, (_, index) => {
    const candidate = search.propose();
    const outcome = {
      round: index + 1,
      isJudged: true,
      fired: candidate.sequence.map(({ times }) => times),
      stateChanges: {},
      fitness: index % 7,
      newStates: index % 3,
      durationMs: 3000,
      traffic: candidate.sequence.length === 0 ? TRAFFIC[candidate.workload] : undefined,
      ...outcomeOf(candidate),
    };
    search.learn(candidate, outcome);
    return { ...candidate, outcome };
  });
}

describe.for(STRATEGIES)('%s', (strategy) => {
  test('proposes only valid files, within the fault model and the chosen faults', () => {
    const holds = (seed, strongestModel, [transport, lacksRoles], extras) => {
      const faults = ['delay', ...extras];
      const isBlind = transport === tcpCodec;
      const space = { strongestModel, transport, isBlind, lacksRoles, faults };
      const rounds = run(searchOf(strategy, seed, { space, options: { hasClients: false } }), 25);
      for (const { sequence } of rounds) {
        const text = formatSequenceFile(sequence);
        const vocabulary = { nodes, nativeTypes: [], events: Object.keys(raft.stateChanges), transport };
        expect(readSequence(new YamlFile('f', text), vocabulary)).toEqual(sequence);
        expect(text).not.toMatch(lacksRoles ? /\bleader\b|follower-\d/ : /n\d/);
        for (const { when, inject } of sequence) {
          const models = inject.map((fault) => modelOf(fault, when, transport));
          expect(models.filter((model) => !isWithin(model, strongestModel))).toEqual([]);
        }
      }
      const allowed = [...faults, 'release', 'start', 'resume', 'reconnect', 'add-member', 'promote-member'];
      expect(allowed).toEqual(expect.arrayContaining(faultsIn(rounds).map(({ kind }) => kind)));
    };
    const transports = fc.constantFrom([etcdCodec], [consulCodec], [tcpCodec, true]);
    fc.assert(
      fc.property(fc.nat(), fc.constantFrom(...FAULT_MODELS), transports, fc.subarray(defaultKinds()), holds),
      { ...SEEDED, numRuns: 5 },
    );
  });

  test('is fixed by its seed', () => {
    expect(run(searchOf(strategy, 1), 30)).toEqual(run(searchOf(strategy, 1), 30));
    expect(run(searchOf(strategy, 1), 30)).not.toEqual(run(searchOf(strategy, 2), 30));
  });
});

describe('where messages cannot be read', () => {
  const surveying = (strategy) =>
    new RoleSurvey((roles) => {
      const space = { transport: tcpCodec, isBlind: roles !== 'wire', lacksRoles: roles === 'none' };
      return searchOf(strategy, 1, { space });
    });
  const textOf = (rounds) => rounds.map(({ sequence }) => formatSequenceFile(sequence)).join('');

  test.for(STRATEGIES)(
    '%s names the leader only if a round has shown that the members tell it',
    (strategy) => {
      const [told, untold] = ['members', 'none'].map((roles) =>
        run(surveying(strategy), 40, () => ({ roles })),
      );
      expect([told, untold].map(([first]) => first.sequence)).toEqual([[], []]);
      expect(textOf(told)).toMatch(/leader/);
      expect(textOf(told)).not.toMatch(/n\d|message:|term:/);
      expect(textOf(untold)).toMatch(/service:n\d/);
      expect(textOf(untold)).not.toMatch(/\bleader\b|follower-\d/);
    },
  );

  test('a round that was not judged settles nothing', () => {
    const rounds = run(surveying('random'), 3, () => ({ roles: 'none', isJudged: false }));
    expect(rounds.flatMap(({ sequence }) => sequence)).toEqual([]);
  });

  test('every motif is drawn that needs no forgery or duplicate, and waits only for what the members can tell', () => {
    const rounds = run(surveying('motifs'), 300, () => ({ roles: 'members' }));
    const drawn = new Set(rounds.flatMap(({ motifs = [] }) => motifs.map(({ motif }) => motif)));
    const all = Object.keys({ ...MAIN_MOTIFS, ...SETUP_MOTIFS });
    expect(all.filter((motif) => !drawn.has(motif))).toEqual(['forge', 'echo']);
    expect(new Set(textOf(rounds).match(/event: [\w-]+/g))).toEqual(new Set(['event: leader']));
    expect(textOf(rounds)).not.toMatch(/message:|through:/);
  });
});

describe('a new search that is told the old outcomes', () => {
  function resumed(strategy, rounds) {
    const past = run(searchOf(strategy, 1), rounds);
    const search = searchOf(strategy, 2);
    for (const round of JSON.parse(JSON.stringify(past))) search.learn(round, round.outcome);
    return Array.from({ length: 30 }, () => search.propose());
  }

  test.for(['motifs', 'conan', 'no-feedback'])('%s mutates the old seeds', (strategy) => {
    const next = resumed(strategy, 15);
    expect(next.some(({ parent }) => parent <= 15)).toBe(true);
    expect(next.filter(({ sequence }) => sequence.length === 0)).toEqual([]);
  });

  test('brute-force goes on where it was', () => {
    const shape = ({ sequence: [{ when, inject }] }) => [when, inject.map(({ kind }) => kind)];
    expect(resumed('brute-force', 15).map(shape)).toEqual(
      run(searchOf('brute-force', 1), 45).slice(15).map(shape),
    );
  });
});

test('brute-force tries each trigger with each fault once, before any two faults', () => {
  const rounds = run(searchOf('brute-force', 1, { space: { faults: ['delay', 'restart'] } }), 40);
  const steps = rounds.map(({ sequence: [step] }) => step);
  const singles = steps
    .slice(0, 32)
    .map(({ when, inject }) => JSON.stringify([when, inject.map(({ kind }) => kind)]));
  expect(new Set(singles).size).toBe(8 * 2 * 2);
  expect(steps.map(({ inject }) => inject.length)).toEqual([...Array(32).fill(1), ...Array(8).fill(2)]);
});

describe('motifs', () => {
  const uses = (name) => (round) => round.motifs?.some(({ motif }) => motif === name);

  test('surveys each workload, and then waits only for what that workload sends', () => {
    const rounds = run(searchOf('motifs', 1, { options: { mixable: [] } }), 300);
    expect(rounds.slice(0, 2)).toMatchObject([
      { sequence: [], workload: 'writes' },
      { sequence: [], workload: 'reads' },
    ]);
    const waiting = rounds.filter(({ sequence }) =>
      sequence.some(({ when }) => when.message === 'read-index'),
    );
    expect(new Set(waiting.map(({ workload }) => workload))).toEqual(new Set(['reads']));
  });

  test('uses every motif, mixes workloads, and forges nothing but terms', () => {
    const rounds = run(searchOf('motifs', 1), 200);
    expect(
      Object.keys({ ...SETUP_MOTIFS, ...MAIN_MOTIFS }).filter((name) => !rounds.some(uses(name))),
    ).toEqual([]);
    expect(rounds.at(-1).workload).toBe('writes+reads');
    const forged = rounds
      .flatMap(({ sequence }) => sequence)
      .flatMap(({ when, inject }) => inject.filter((fault) => modelOf(fault, when, etcdCodec) === 'forged'));
    expect(new Set(forged.map(({ kind }) => kind))).toEqual(new Set(['term']));
    expect(faultsIn(rounds).some(({ kind }) => descriptorOf(kind).family === 'client')).toBe(true);
  });

  test('fills short rounds with brief episodes, but none that forges', () => {
    const rounds = run(searchOf('motifs', 1), 100).filter(({ motifs }) => motifs);
    const filled = rounds.filter(uses('rest'));
    expect(filled.some(({ operator }) => operator === 'vary')).toBe(true);
    expect(rounds.filter((round) => !uses('forge')(round) && round.sequence.length < 20)).toEqual([]);
    for (const { sequence, motifs } of filled) {
      expect(sequence.length).toBeLessThanOrEqual(24);
      expect(faultsIn([{ sequence }]).map(({ kind }) => kind)).not.toContain('term');
      const later = motifs.slice(motifs.findIndex(({ motif }) => motif === 'rest'));
      expect(later.flatMap(Object.values)).not.toEqual(expect.arrayContaining(['long']));
    }
  });

  test('damages data only in that model, which forges nothing', () => {
    const modelsUnder = (strongestModel) => {
      const rounds = run(searchOf('motifs', 1, { space: { strongestModel } }), 400);
      const steps = rounds.flatMap(({ sequence }) => sequence);
      return new Set(
        steps.flatMap(({ when, inject }) => inject.map((fault) => modelOf(fault, when, etcdCodec))),
      );
    };
    expect(modelsUnder('forged')).toEqual(new Set(['network', 'protocol', 'forged']));
    expect(modelsUnder('damage')).toEqual(new Set(['network', 'protocol', 'damage']));
  });

  test('crashes nodes at the files that rounds have shown, and at none without power loss', () => {
    const pathsWith = (faults) => {
      const outcome = { stateChanges: { 'file-sync wal/*.wal': 3, snapshot: 1 } };
      const steps = run(searchOf('motifs', 1, { space: { faults } }), 300, () => outcome).flatMap(
        ({ sequence }) => sequence,
      );
      return new Set(steps.filter(({ when }) => when.kind === 'file').map(({ when }) => when.path));
    };
    expect(pathsWith(defaultKinds())).toEqual(new Set(['**', 'wal/*.wal']));
    expect(pathsWith(defaultKinds().filter((kind) => kind !== 'power-loss'))).toEqual(new Set());
  });

  test('waits for a file only on the occasions that touch it', () => {
    const outcomeOf = ({ motifs = [] }) => {
      const restarts = motifs.some(({ occasion }) => occasion === 'restart');
      return { stateChanges: restarts ? { 'file-rename db': 1 } : {} };
    };
    // At first, an occasion is credited with what the others of its round did.
    const later = run(searchOf('motifs', 1), 300, outcomeOf).slice(150);
    const motifs = later.flatMap((round) => round.motifs ?? []);
    const waiting = motifs.filter(({ file }) => file === 'file-rename db');
    expect(new Set(waiting.map(({ occasion }) => occasion))).toEqual(new Set(['restart']));
  });

  const countOf = (isOfKind, without, outcomeOf) =>
    [1, 2]
      .flatMap((seed) => run(searchOf('motifs', seed, { options: { without } }), 250, outcomeOf))
      .filter(isOfKind).length;

  // A round's new states cannot be put down to one of its episodes, so several blur the feedback.
  test.for([
    ['one episode', ['episodes'], 1.5],
    ['several', [], 1.2],
  ])('builds on rounds that reach new states, with %s', ([, off, gain]) => {
    const outcomeOf = (round) => ({ newStates: uses('crash')(round) ? 5 : 0 });
    const [guided, unguided] = [off, [...off, 'novelty']].map((without) =>
      countOf(uses('crash'), without, outcomeOf),
    );
    expect(guided).toBeGreaterThan(gain * unguided);
  });

  test('replaces a member as a voter or by way of a learner, with another fault meanwhile', () => {
    const rounds = run(
      searchOf('motifs', 1, {
        space: { faults: ['remove-member', 'pause'] },
        options: { without: ['episodes'] },
      }),
      200,
    );
    const replacements = rounds.filter(({ motifs }) => motifs?.length === 1 && motifs[0].motif === 'replace');
    const kinds = replacements.map((round) =>
      faultsIn([round])
        .map(({ kind }) => kind)
        .join(' '),
    );
    expect(kinds).toContain('remove-member pause add-member');
    expect(kinds).toContain('remove-member add-member pause promote-member');
  });

  test('waits for no message, and cuts no link, in a cluster of one', () => {
    const rounds = run(searchOf('motifs', 1, { space: { nodes: ['n1'] } }), 100);
    expect(rounds.flatMap(({ sequence }) => sequence).filter(({ when }) => when.kind === 'message')).toEqual(
      [],
    );
    const families = new Set(faultsIn(rounds).map(({ kind }) => descriptorOf(kind).family));
    expect([...families].sort()).toEqual(['client', 'operator', 'process', 'resource']);
  });

  test('turns away from what has already failed', () => {
    const kills = (round) => round.motifs?.some(({ how }) => how === 'killed');
    const outcomeOf = (round) => ({ newStates: 1, hasFailed: kills(round) });
    const [averse, indifferent] = [[], ['aversion']].map((without) => countOf(kills, without, outcomeOf));
    expect(averse).toBeLessThan(0.7 * indifferent);
  });
});

describe('coverage', () => {
  function coverageOf(trace) {
    const watch = new CoverageWatch();
    for (const record of trace) watch.add(record);
    return watch.finish();
  }
  const state = (ms, node, point, term) => ({ kind: 'state', ms, node, point, term, source: 'wire' });
  const message = (id, from, to, name, term, deliveredMs) => ({
    kind: 'message',
    ...{ id, ms: id, from, to, message: name, term, deliveredMs },
  });
  const calm = ([leader, follower], term, appends) => [
    state(0, leader, 'leader', term),
    state(0, follower, 'term', term),
    ...Array.from({ length: appends }, (_, id) => message(id + 1, leader, follower, 'append', term, id + 1)),
  ];

  test('does not depend on names, terms or the number of messages', () => {
    expect(coverageOf(calm(['a', 'b'], '2', 10)).states).toEqual(
      coverageOf(calm(['y', 'x'], '9', 99)).states,
    );
  });

  test('sees what a message met when it arrived, and not when it was sent', () => {
    const statesIf = (deliveredMs) =>
      coverageOf([
        ...calm(['a', 'b'], '2', 10),
        message(11, 'a', 'b', 'append', '2', deliveredMs),
        state(20, 'b', 'leader', '3'),
      ]).states;
    expect(statesIf(30)).toContain('leader gets older append');
    expect([...statesIf(12), ...statesIf(undefined)]).not.toContain('leader gets older append');
    expect(statesIf(12)).toContain('cluster: leader, outdated leader');
  });

  test('counts as traffic only what flows steadily', () => {
    const trace = [...calm(['a', 'b'], '2', 11), message(12, 'b', 'a', 'proposal', '0', 11)];
    expect(coverageOf(trace).traffic).toEqual([{ from: 'leader', message: 'append', perSecond: 1100 }]);
  });
});

test('motifs neither duplicate nor reorder a class that travels only in order', () => {
  const movedWith = (inOrder) => {
    const traffic = [
      { from: 'leader', message: 'append', perSecond: 100, inOrder },
      { from: 'leader', message: 'heartbeat', perSecond: 10 },
    ];
    const steps = run(searchOf('motifs', 1), 200, ({ sequence }) =>
      sequence.length === 0 ? { traffic } : {},
    ).flatMap(({ sequence }) => sequence);
    const moving = steps.filter(({ inject }) =>
      inject.some(({ kind }) => ['duplicate', 'reorder'].includes(kind)),
    );
    return ['append', 'heartbeat', undefined].filter((message) =>
      moving.some(({ when }) => when.message === message),
    );
  };
  expect(movedWith(undefined)).toEqual(['append', 'heartbeat', undefined]);
  expect(movedWith(true)).toEqual(['heartbeat']);
});
