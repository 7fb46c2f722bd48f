/** How loads are written and drawn, and who is asked to make them. */
import { describe, expect, test } from 'vitest';
import { OutsideFaults } from '../../../campaign/round/outside-faults.ts';
import { NotMade } from '../../../runtime/nemeses/fault-maker.ts';
import { coreFor } from '../../../runtime/nemeses/load/site.ts';
import { USUAL_FAULTS } from '../../../model/sequence/sequence.ts';
import { LOADS } from '../../../faults/loads.ts';
import { readSequence } from '../../../sequences/sequence-file.ts';
import { writeSystemFault } from '../../../faults/system.ts';
import { YamlFile } from '../../../model/parsing/yaml-file.ts';

const VOCABULARY = { nodes: ['n1', 'n2', 'n3'], nativeTypes: [], events: [] };
const CPU = { kind: 'cpu-load', node: 'n1', percent: 80, forMs: 2000 };
const MEMORY = { kind: 'memory-load', node: 'n1', megabytes: 64, forMs: 500 };
const DISK = { kind: 'disk-load', node: 'leader', as: 'slow', megabytes: 2, forMs: 1000 };

const faultIn = (text: string) => readSequence(new YamlFile('faults.yml', text), VOCABULARY)[0].inject[0];
const read = (fault: string) =>
  faultIn(`version: 1\nsteps: [{ when: { after: 1s }, inject: [{ ${fault} }] }]`);

describe('in a file', () => {
  test.for([
    ['cpu-load: { node: n1, percent: 80%, for: 2s }', CPU],
    ['memory-load: { node: n1, megabytes: "64", for: 500ms }', MEMORY],
    ['disk-load: { node: leader, as: slow, megabytes: 2, for: 1s }', DISK],
  ])('%s is read, and written back', ([text, fault]) => {
    expect(read(text)).toEqual(fault);
    expect(read(JSON.stringify(writeSystemFault(fault)).slice(1, -1))).toEqual(fault);
  });

  test.for([
    ['cpu-load: { node: n1, percent: 0, for: 2s }', 'a whole percentage from 1 to 100'],
    ['cpu-load: { node: n1, percent: 50, for: 11m }', 'up to 10m'],
    ['cpu-load: { node: n1, percent: 50 }', 'for'],
    ['memory-load: { node: n1, megabytes: 1000000, for: 2s }', 'from 1 to 16384'],
    ['disk-load: { node: n1, megabytes: 17, for: 2s }', 'from 1 to 16'],
    ['disk-load: { node: n9, megabytes: 1, for: 2s }', '"n9"'],
  ])('%s is refused', ([text, error]) => {
    expect(() => read(text)).toThrow(error);
  });

  test("the paper's EnumCPUHog is a CPU load", () => {
    const entry = { when: 'Before', who: 'Leader', msgType: 'MsgApp', faultActionList: 'EnumCPUHog 80 1 2' };
    expect(faultIn(JSON.stringify([entry]))).toEqual({ ...CPU, node: 'service:n1' });
  });
});

test('the fuzzer loads only the CPU unless told otherwise', () => {
  expect(LOADS.filter((kind) => USUAL_FAULTS.includes(kind))).toEqual(['cpu-load']);
});

test('members get different cores from a list with gaps', () => {
  const members = ['a', 'b', 'c', 'd'].map((name) => ({ name }));
  expect(members.map(({ name }) => coreFor(name, members, '2-3,7'))).toEqual(['2', '3', '7', '2']);
});

describe('the makers', () => {
  function makers() {
    const log = [];
    const maker = (name: string, refused?: string) => ({
      name,
      kinds: LOADS,
      async start({ kind }) {
        if (kind === refused) throw new NotMade('no limit');
        return async () => log.push(`${name} ends ${kind}`);
      },
    });
    const all = [maker('chaosblade', 'memory-load'), maker('builtin')];
    return { log, faults: new OutsideFaults(all, (warning) => log.push(warning)) };
  }

  test('are tried in turn for each fault, and all that they make is ended once', async () => {
    const { log, faults } = makers();
    const [cpu, twin, memory] = await Promise.all([CPU, CPU, MEMORY].map((fault) => faults.start(fault)));
    expect([cpu.by, twin, memory.by]).toEqual(['chaosblade', undefined, 'builtin']);
    await Promise.all([faults.end(cpu.id), faults.close()]);
    expect(await faults.start(DISK)).toBeUndefined();
    expect(log).toEqual([
      'a memory-load on n1 is the built-in one: no limit',
      'chaosblade ends cpu-load',
      'builtin ends memory-load',
    ]);
  });

  test('a kill after a memory load is no crash, but other exits are', async () => {
    const { faults } = makers();
    const [crashes, ending] = [[], new AbortController()];
    const observer = faults.excusing({ onExit: (node: string) => crashes.push(node) }, ending);
    observer.onExit('before', 137);
    await faults.start(MEMORY);
    observer.onExit('panicked', 2);
    expect(ending.signal.aborted).toBe(false);
    observer.onExit('n1', 137);
    expect(crashes).toEqual(['before', 'panicked']);
    expect(ending.signal.reason.message).toContain('probably for the memory that our load took');
  });
});
