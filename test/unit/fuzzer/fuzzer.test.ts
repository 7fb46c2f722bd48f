import { hash } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { etcdCodec } from '../../../codecs/etcd/index.ts';
import { consulCodec } from '../../../codecs/hashicorp/index.ts';
import { tcpCodec } from '../../../codecs/tcp/index.ts';
import { endsHold } from '../../../faults/kinds/hold.ts';
import { defaultKinds, drawableKinds, modelOf } from '../../../faults/index.ts';
import { ConanSearch, RANDOM_SEEDS, REUSE_LIMIT, SeedBank } from '../../../fuzzer/strategies/conan.ts';
import { fitnessOf } from '../../../fuzzer/strategies/fitness.ts';
import { Generator, MOST_STEPS } from '../../../fuzzer/generator.ts';
import { applicableOperators, mutate, OPERATORS } from '../../../fuzzer/strategies/operators.ts';
import { Random } from '../../../model/random.ts';
import { ThompsonSampler } from '../../../fuzzer/strategies/thompson.ts';
import { formatSequenceFile, readSequence } from '../../../sequences/sequence-file.ts';
import { FAULT_MODELS, isStronger, TRIGGER_POINTS } from '../../../model/sequence/sequence.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';
import { SEEDED } from '../../support/codecs.ts';

const nodes = ['n1', 'n2', 'n3'];
const PAPERS_FAULTS = ['delay', 'drop', 'term', 'restart', 'network-loss', 'network-delay'];
const SPACE = {
  nodes,
  transport: etcdCodec,
  timeouts: { heartbeatMs: 50, electionMs: 500 },
  strongestModel: 'forged',
  faults: drawableKinds(),
};
const generatorOf = (seed, changes = {}) => new Generator({ ...SPACE, ...changes }, new Random(seed));
const faultsIn = (sequence) => sequence.flatMap(({ inject }) => inject);

function campaign(generator, rounds, fitness = (sequence) => faultsIn(sequence).length) {
  const search = new ConanSearch(generator);
  return Array.from({ length: rounds }, (_, round) => {
    const { sequence, operator, parent } = search.propose();
    search.learn({ sequence, operator, parent }, { round, isJudged: true, fitness: fitness(sequence) });
    return { sequence, operator };
  });
}

test('a seed fixes the campaign', () => {
  expect(campaign(generatorOf(1), 60)).toEqual(campaign(generatorOf(1), 60));
  expect(campaign(generatorOf(1), 5)).not.toEqual(campaign(generatorOf(2), 5));
});

test("with the paper's faults, a seed gives the campaign that it gave when those were all", () => {
  const drawn = JSON.stringify(campaign(generatorOf(1, { faults: PAPERS_FAULTS }), 300));
  expect(hash('sha256', drawn).slice(0, 16)).toBe('d7157696aadc3154');
});

test('unless asked, only terms are forged', () => {
  const steps = campaign(generatorOf(1, { faults: defaultKinds() }), 200).flatMap(({ sequence }) => sequence);
  const forged = steps.flatMap(({ when, inject }) =>
    inject.filter((fault) => modelOf(fault, when, etcdCodec) === 'forged'),
  );
  expect(new Set(forged.map(({ kind }) => kind))).toEqual(new Set(['term']));
});

test('each hold is drawn with its release, some with a partial one too', () => {
  const generator = generatorOf(1, { faults: ['hold'] });
  const sequences = Array.from({ length: 200 }, () => generator.sequence());
  for (const sequence of sequences) {
    const faults = faultsIn(sequence);
    const names = faults.filter(({ kind }) => kind === 'hold').map(({ name }) => name);
    const ended = faults
      .filter((fault) => fault.kind === 'release' && endsHold(fault))
      .map(({ hold }) => hold);
    expect(ended.sort()).toEqual(names.sort());
    expect(generator.accepts(sequence)).toBe(true);
  }
  const settings = sequences.flatMap(faultsIn).flatMap(Object.keys);
  expect(settings).toEqual(expect.arrayContaining(['count', 'through', 'overtake']));
});

test('every proposal is a valid file, and keeps to the fault model', () => {
  const holds = (seed, strongestModel, transport) => {
    const isBlind = transport === tcpCodec;
    for (const { sequence } of campaign(
      generatorOf(seed, { strongestModel, isBlind, lacksRoles: isBlind, transport }),
      40,
    )) {
      const text = formatSequenceFile(sequence);
      expect(
        readSequence(new YamlFile('f', text), { nodes, nativeTypes: [], events: [], transport }),
      ).toEqual(sequence);
      expect(text).not.toMatch(isBlind ? /\bleader\b|follower-\d|term|message/ : /n\d/);
      expect(sequence.length).toBeLessThanOrEqual(MOST_STEPS);
      const models = sequence.flatMap(({ when, inject }) =>
        inject.map((fault) => modelOf(fault, when, transport)),
      );
      expect(models.filter((model) => isStronger(model, strongestModel))).toEqual([]);
    }
  };
  fc.assert(
    fc.property(
      fc.nat(),
      fc.constantFrom(...FAULT_MODELS),
      fc.constantFrom(etcdCodec, consulCodec, tcpCodec),
      holds,
    ),
    {
      ...SEEDED,
      numRuns: 12,
    },
  );
});

test('random steps reach every point and fault, and terms both near and extreme', () => {
  const generators = ['forged', 'damage'].map((strongestModel) => generatorOf(1, { strongestModel }));
  const steps = generators.flatMap((generator) => Array.from({ length: 2000 }, () => generator.step()));
  expect(new Set(steps.map(({ when }) => when.at))).toEqual(new Set(TRIGGER_POINTS));
  expect(new Set(faultsIn(steps).map(({ kind }) => kind))).toEqual(new Set(drawableKinds()));
  const terms = faultsIn(steps).map(({ change, amount }) => `${change} ${amount}`);
  expect(terms).toEqual(
    expect.arrayContaining(['add 1', 'add -1', 'set 0', `set ${2n ** 63n}`, `set ${2n ** 64n - 1n}`]),
  );
});

test('each operator does what its name says', () => {
  const parts = (sequence) =>
    faultsIn(sequence)
      .map((fault) => JSON.stringify(fault))
      .sort();
  const kinds = (sequence) => faultsIn(sequence).map(({ kind }) => kind);
  const holds = (seed) => {
    const generator = generatorOf(seed, { faults: PAPERS_FAULTS });
    const before = [generator.step(), ...generator.sequence()];
    const [inserted, deleted, modified, reversed] = OPERATORS.map((operator) =>
      mutate(before, operator, generator),
    );
    expect(parts(inserted)).toEqual(expect.arrayContaining(parts(before)));
    expect([parts(inserted).length, parts(deleted).length]).toEqual([before.length + 1, before.length - 1]);
    expect(kinds(modified)).toEqual(kinds(before));
    expect(modified.filter((step, index) => step !== before[index])).toHaveLength(1);
    expect(parts(reversed)).toEqual(parts(before));
    expect(reversed.filter((step, index) => step !== before[index])).toHaveLength(2);
  };
  fc.assert(fc.property(fc.nat(), holds), SEEDED);
  expect(applicableOperators([generatorOf(1, { faults: PAPERS_FAULTS }).step()], generatorOf(1))).toEqual([
    'insert',
    'modify',
  ]);
});

test('the tournament favours fit seeds, and every seed leaves after its uses', () => {
  const bank = new SeedBank(new Random(1));
  for (let fitness = 0; fitness < 100; fitness++) bank.add({ round: fitness, sequence: [], fitness });
  const drawn = Array.from({ length: 100 * REUSE_LIMIT }, () => {
    const { round, fitness } = bank.select();
    bank.noteUse(round);
    return fitness;
  });
  expect(drawn.slice(0, 40).reduce((sum, fitness) => sum + fitness) / 40).toBeGreaterThan(62);
  expect([bank.size, new Set(drawn).size]).toEqual([0, 100]);
});

test('Thompson sampling settles on the arm that succeeds, after trying all', () => {
  const random = new Random(1);
  const sampler = new ThompsonSampler(random);
  const chosen = Array.from({ length: 300 }, () => {
    const arm = sampler.choose(OPERATORS);
    sampler.reward(arm, random.chance(arm === 'modify' ? 0.7 : 0.2));
    return arm;
  });
  expect(new Set(chosen).size).toBe(4);
  expect(chosen.slice(200).filter((arm) => arm === 'modify').length).toBeGreaterThan(85);
});

test('feedback leads to fitter sequences than the random seeds', () => {
  const restarts = (sequence) => faultsIn(sequence).filter(({ kind }) => kind === 'restart').length;
  const rounds = campaign(generatorOf(1), 600, restarts);
  const mean = (some) => some.reduce((sum, { sequence }) => sum + restarts(sequence), 0) / some.length;
  const bestOf = (some) => Math.max(...some.map(({ sequence }) => restarts(sequence)));
  const [mutants, seeds] = [
    rounds.filter(({ operator }) => operator),
    rounds.filter(({ operator }) => !operator),
  ];
  expect(mean(mutants)).toBeGreaterThan(mean(seeds));
  expect(bestOf(mutants)).toBeGreaterThanOrEqual(bestOf(seeds));
  expect(rounds.findIndex(({ operator }) => operator)).toBe(RANDOM_SEEDS);
});

test('a bank that runs dry is filled with new random seeds', () => {
  const rounds = campaign(generatorOf(1), 100, () => 0);
  expect(rounds.findIndex(({ operator }, round) => !operator && round >= RANDOM_SEEDS)).toBe(
    RANDOM_SEEDS * (1 + REUSE_LIMIT),
  );
});

test('fitness is the weighted count of state changes', () => {
  expect(fitnessOf({ election: 2, leader: 1, unweighted: 9 }, { election: 3, leader: 5, unreached: 7 })).toBe(
    20,
  );
});
