import { expect, test } from 'vitest';
import { Terminal } from '../../../report/terminal.ts';

function terminalOn(isTTY, isJson = false) {
  const [stdout, stderr] = [[], []];
  const stream = (written) => ({ isTTY, columns: 80, write: (text) => written.push(text) });
  const terminal = new Terminal(isJson, stream(stdout), stream(stderr));
  terminal.startProgress();
  return { terminal, stdout, stderr };
}

const passed = {
  kind: 'round',
  round: 1,
  verdict: 'pass',
  fitness: 12,
  durationMs: 1500,
  findings: [],
  fired: [1, 0],
};

test('a round in which no step fired says so', () => {
  const { terminal, stderr } = terminalOn(false);
  terminal.show({ ...passed, fired: [0, 0] });
  expect(stderr).toEqual(['round 1: pass (random seed, no step fired, fitness 12, 1.5 s)\n']);
});

test('a terminal gets one live line, and anything else plain lines', () => {
  const [live, plain] = [terminalOn(true), terminalOn(false)];
  for (const { terminal } of [live, plain]) terminal.show(passed);
  expect(live.stderr).toHaveLength(1);
  expect(live.stderr[0].replace('\r\x1b[K', '')).toMatch(
    /^round 2 \| \d+ s \| 0 findings \| best fitness 12$/,
  );
  expect(plain.stderr).toEqual(['round 1: pass (random seed, fitness 12, 1.5 s)\n']);
  live.terminal.endProgress();
});

test('with --json, stdout holds nothing but JSON Lines', () => {
  const { terminal, stdout, stderr } = terminalOn(false, true);
  terminal.logger.warn('careful');
  terminal.show(passed);
  expect([stdout.map((line) => JSON.parse(line)), stderr]).toEqual([[passed], ['warning: careful\n']]);
});

test("a node's output cannot steer the terminal", () => {
  const { terminal, stderr } = terminalOn(false);
  terminal.show({ ...passed, verdict: 'fail', findings: [{ summary: 'panic: \x1b]0;title\x07\x9b2J' }] });
  expect(stderr[1]).toContain('panic: \\x1b]0;title\\x07\\x9b2J');
});
