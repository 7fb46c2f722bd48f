// Each client is built with its language's tool, and a program that uses it talks to the real monitor.
import { exec, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/files.ts';
import { startMonitor } from '../support/monitor.ts';
import { needPrograms } from '../support/needs.ts';

/** Each `report` takes THREADS TIMES NAME...: every thread reports every name so many times. */
const CLIENTS = {
  go: {
    needs: ['go'],
    build: 'CGO_ENABLED=0 go build -buildvcs=false -o build/report ./cmd/report',
    report: ['build/report'],
  },
  c: { needs: ['make', 'cc', 'g++'], build: 'make build/report', report: ['build/report'] },
  java: {
    needs: ['mvn', 'java'],
    build: 'mvn --batch-mode --quiet package',
    report: ['java', '-cp', 'target/conan-client-0.1.0.jar:target/test-classes', 'conanproxy.Report'],
  },
  rust: {
    needs: ['cargo'],
    build: 'cargo build --quiet --release --target-dir target --example report',
    report: ['target/release/examples/report'],
  },
  typescript: { needs: ['npm'], build: 'npm run --silent build', report: ['node', 'report.mjs'] },
};

/** The first build with Maven fetches its plug-ins. */
const LONGEST_BUILD_MS = 600_000;

describe.for(Object.keys(CLIENTS))('the %s client', (language) => {
  const { needs, build, report } = CLIENTS[language];
  const cwd = join(ROOT, 'clients', language);
  let built: Promise<unknown> | undefined;

  beforeEach(async (context) => {
    needPrograms(context, ...needs);
    await (built ??= promisify(exec)(build, { cwd }));
  }, LONGEST_BUILD_MS);

  /** Keeps the program until `arrival`. It must end by itself, well, and with nothing said by the client. */
  async function run(address: string | undefined, args: unknown[], arrival?: Promise<unknown>) {
    const env = { ...process.env, LC_ALL: 'C.UTF-8', JAVA_TOOL_OPTIONS: undefined, CONAN_MONITOR: address };
    const child = spawn(report[0], [...report.slice(1), ...args.map(String)], { cwd, env });
    onTestFinished(() => void child.kill());
    const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    await arrival;
    child.stdin.end();
    expect(await ended).toEqual([expect.stringMatching(/^\d+ ns\n$/), '', [0, null]]);
  }

  test('reports points in order, and leaves out what is no name', async () => {
    const { address, arrival, points } = await startMonitor();
    const good = ['plain', 'with spaces', 'élu-領袖-👑', '%s%n', 'x'.repeat(100)];
    const bad = ['', 'two\nlines', '\x1b[2J', 'x'.repeat(101), 'x'.repeat(100_000)];
    await run(address, [1, 1, ...good, ...bad, 'leader', '__proto__', 'last'], arrival('last'));
    expect(points()).toEqual([...good, 'client/leader', 'client/__proto__', 'last']);
  });

  test('loses and mixes nothing among many threads', async () => {
    const { address, arrival, points } = await startMonitor();
    await run(address, [8, 6, 'one', 'another'], arrival('another', 48));
    expect(points().sort()).toEqual([...Array(48).fill('another'), ...Array(48).fill('one')]);
  });

  test('sends nothing if the variable is unset or bad', async () => {
    const { address, port, arrival, points, send } = await startMonitor();
    const bad = ['', '127.0.0.1', `localhost:${port}`, `127.0.0.1:${port + 65_536}`, `${address}x`];
    for (const value of [undefined, ...bad]) await run(value, [1, 1000, 'unwanted']);
    await send('last');
    await arrival('last');
    expect(points()).toEqual(['last']);
  });

  test('carries on when the monitor is swamped, and when it is gone', async () => {
    const { address, arrival, service, warnings } = await startMonitor();
    await run(address, [2, 20_000, 'busy'], arrival('busy', 50));
    await expect.poll(() => warnings).toEqual([expect.stringContaining('"busy" counts 50 times a second')]);
    service.close();
    await run(address, [2, 20_000, 'busy']);
  });
});
