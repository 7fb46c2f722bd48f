/** A real PostgreSQL primary and a streaming standby, on loopback, for as long as one test runs. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { requireProgram } from '../../runtime/host/programs.ts';
import { folderWith } from './files.ts';

export const POSTGRES_PROGRAMS = ['initdb', 'postgres', 'pg_basebackup'];
export const POSTGRES_LOGIN = { user: 'gaussdb', password: 'Example@123', database: 'postgres' };

/** PostgreSQL refuses to run as root. In a user namespace root goes by another number, and still owns its files. */
function commandLine(program: string, args: string[]): [string, string[]] {
  const path = requireProgram(program);
  return process.getuid?.() === 0
    ? ['unshare', ['--map-user=65534', '--map-group=65534', path, ...args]]
    : [path, args];
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

async function serve(data: string) {
  const port = await freePort();
  const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', `port=${port}`];
  const child = spawn(...commandLine('postgres', ['-D', data, ...settings.flatMap((each) => ['-c', each])]));
  const exited = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (bytes) => (log += bytes));
  const stop = async () => {
    child.kill('SIGQUIT');
    await exited;
  };
  onTestFinished(stop);
  await vi.waitFor(() => {
    if (!log.includes('ready to accept')) throw new Error(`PostgreSQL is not ready:\n${log}`);
  }, 60_000);
  return { port, stop };
}

export async function startPostgres() {
  const { user, password } = POSTGRES_LOGIN;
  const folder = folderWith({ password });
  const env = { ...process.env, PGPASSWORD: password, LC_ALL: 'C' };
  const run = (program: string, ...args: string[]) =>
    execFileSync(...commandLine(program, args), { env, stdio: 'pipe' });
  const [first, second] = ['primary', 'standby'].map((name) => join(folder, name));
  run('initdb', '-D', first, '-U', user, '-A', 'md5', '--pwfile', join(folder, 'password'), '--no-sync');
  const primary = await serve(first);
  run(
    'pg_basebackup',
    '-D',
    second,
    '-h',
    '127.0.0.1',
    '-p',
    String(primary.port),
    '-U',
    user,
    '-R',
    '-c',
    'fast',
    '--no-sync',
  );
  return { primary, standby: await serve(second) };
}
