#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EnvironmentError, InputError, messageOf } from '../model/errors.ts';
import { printable } from '../report/printable.ts';
import { createProgram } from './program.ts';

/** Node and commander both exit with 1 on an error, which here would mean a finding. */
const EXIT = { pass: 0, fail: 1, badInput: 2, unknown: 3 } as const;

const interrupt = new AbortController();

function exitCodeOf(error: unknown): number {
  // Commander has already printed its own.
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.pass : EXIT.badInput;
  const isExpected =
    error instanceof InputError || error instanceof EnvironmentError || error === interrupt.signal.reason;
  const text = isExpected || !(error instanceof Error) ? messageOf(error) : (error.stack ?? error.message);
  process.stderr.write(`error: ${printable(text)}\n`);
  return error instanceof InputError ? EXIT.badInput : EXIT.unknown;
}

const stop = (): void => interrupt.abort(new Error('interrupted'));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);
// Whoever read our output has gone, as after `| head`.
for (const stream of [process.stdout, process.stderr]) stream.on('error', stop);
process.on('uncaughtException', (error) => process.exit(exitCodeOf(error)));

await createProgram({ signal: interrupt.signal, onVerdict: (verdict) => (process.exitCode = EXIT[verdict]) })
  .parseAsync()
  .catch((error: unknown) => (process.exitCode = exitCodeOf(error)));
