/** How loads are written and drawn, and who is asked to make them. */
import { describe, expect, test } from 'vitest';
import { defaultKinds, descriptorOf } from '../../../faults/index.ts';
import { LOADS } from '../../../faults/kinds/loads.ts';
import { writeFault } from '../../../faults/spelling.ts';
import { coreFor } from '../../../runtime/nemeses/load/site.ts';
import { RunningFaults } from '../../../runtime/nemeses/running-faults.ts';
import { NotMade } from '../../../runtime/nemeses/runtime-nemesis.ts';
import { readSequence } from '../../../sequences/sequence-file.ts';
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
    expect(read(JSON.stringify(writeFault(fault, descriptorOf(fault.kind))).slice(1, -1))).toEqual(fault);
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
  expect(LOADS.filter((kind) => defaultKinds().includes(kind))).toEqual(['cpu-load']);
});

test('members get different cores from a list with gaps', () => {
  const members = ['a', 'b', 'c', 'd'];
  expect(members.map((name) => coreFor(name, members, '2-3,7'))).toEqual(['2', '3', '7', '2']);
});

describe('the nemeses', () => {
  function nemeses(isInMemory = false) {
    const log = [];
    const nemesis = (name: string, refused?: string) => ({
      hasFallback: name === 'chaosblade',
      kinds: LOADS,
      async start({ kind }) {
        if (kind === refused) throw new NotMade('no limit');
        return { stop: async () => ({ touched: log.push(`${name} ends ${kind}`), by: name }) };
      },
    });
    const all = [nemesis('chaosblade', 'memory-load'), nemesis('builtin')];
    return { log, faults: new RunningFaults(all, { isInMemory, warn: (warning) => log.push(warning) }) };
  }

  test('are tried in turn for each fault, and all that they make is ended once', async () => {
    const { log, faults } = nemeses();
    const [cpu, twin, memory] = await Promise.all([CPU, CPU, MEMORY].map((fault) => faults.start(fault)));
    const [first, second] = await Promise.all([faults.stop(cpu.id), faults.stop(memory.id), faults.close()]);
    expect([first.by, twin, second.by]).toEqual(['chaosblade', undefined, 'builtin']);
    expect(await faults.start(DISK)).toBeUndefined();
    expect(log).toEqual([
      'a memory-load on n1 is the built-in one: no limit',
      'chaosblade ends cpu-load',
      'builtin ends memory-load',
    ]);
  });

  test('leave nothing running once they are closed', async () => {
    const { log, faults } = nemeses();
    await faults.start(CPU);
    await faults.close();
    expect(log).toEqual(['chaosblade ends cpu-load']);
  });

  test('make no disk load that data in memory would not feel', async () => {
    const { log, faults } = nemeses(true);
    expect(await faults.start(DISK)).toBeUndefined();
    expect(log).toEqual([expect.stringContaining('could not be made: with --in-memory')]);
  });

  test('a kill after a memory load is no crash, but other exits are', async () => {
    const { faults } = nemeses();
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
