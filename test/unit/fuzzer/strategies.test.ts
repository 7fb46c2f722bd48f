import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { consulCodec } from '../../../codecs/hashicorp/index.ts';
import { tcpCodec } from '../../../codecs/tcp/index.ts';
import { defaultKinds, modelOf } from '../../../faults/index.ts';
import { RoleSurvey } from '../../../fuzzer/role-survey.ts';
import { MOTIFS } from '../../../fuzzer/motifs/walk.ts';
import { STRATEGIES } from '../../../model/records/campaign.ts';
import { formatSequenceFile, readSequence } from '../../../sequences/sequence-file.ts';
import { FAULT_MODELS, isWithin } from '../../../model/sequence/sequence.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { raft } from '../../../protocols/raft/index.ts';
import { SEEDED } from '../../support/codecs.ts';
import { faultsIn, nodes, run, searchOf } from '../../support/searches.ts';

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

  test('every motif is drawn that needs no forgery, damage or duplicate, and waits only for what the members can tell', () => {
    const rounds = run(surveying('motifs'), 100, () => ({ roles: 'members' }));
    const drawn = new Set(rounds.flatMap(({ motifs = [] }) => motifs.map(({ motif }) => motif)));
    const all = Object.keys(MOTIFS);
    expect(all.filter((motif) => !drawn.has(motif))).toEqual(['echo', 'forge', 'damage']);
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
