/** A stand-in for ChaosBlade's `blade`. */
import { spawn } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { folderWith, readJsonLines, ROOT } from './files.ts';

/** What ChaosBlade 1.8.0 answered on real containers. Only the folders in its texts are renamed. */
export const REPLIES = JSON.parse(
  readFileSync(join(ROOT, 'test/fixtures/chaosblade-1.8.0/replies.json'), 'utf8'),
);

const STAND_IN = `#!${process.execPath}
const fs = require('node:fs');
const [log, records] = ['calls.jsonl', 'experiments'].map((name) => __dirname + '/' + name);
const earlier = fs.existsSync(log) ? fs.readFileSync(log, 'utf8').split('\\n').length - 1 : 0;
const recorded = fs.existsSync(records) ? fs.readdirSync(records) : [];
fs.appendFileSync(log, JSON.stringify({ args: process.argv.slice(2), recorded }) + '\\n');
const { status, stdout, stderr } = require('./replies.json')[earlier];
process.stdout.write(stdout);
process.stderr.write(stderr);
process.exitCode = status;
`;

/** Installs a `blade` that gives these replies in turn. Its folder serves as a run's workspace too. */
export function standIn(...replies: object[]) {
  const folder = folderWith({
    blade: STAND_IN,
    'replies.json': JSON.stringify(replies),
    'bin/nsexec': '',
    'bin/chaos_os': '',
  });
  const blade = join(folder, 'blade');
  chmodSync(blade, 0o755);
  return {
    blade,
    folder,
    env: { PATH: [folder, process.env.PATH].join(delimiter) },
    /** Each call's arguments, and the experiments that were on record when it was made. */
    calls: () => (existsSync(join(folder, 'calls.jsonl')) ? readJsonLines(folder, 'calls.jsonl') : []),
  };
}

/** An idle process with these arguments, which ends with the test at the latest. */
export function idleProcess(...args: string[]) {
  const child = spawn(process.execPath, ['--eval', 'setTimeout(() => {}, 60_000)', '--', ...args]);
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}
