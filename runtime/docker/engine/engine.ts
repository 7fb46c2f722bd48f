/** Connects to the engine that the user means: the one that `docker` and Compose would take. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { codeOf, EnvironmentError, messageOf } from '../../../model/errors.ts';
import { execute, ProgramFailed, requireProgram } from '../../host/programs.ts';
import { DialStdioAgent } from './dial-stdio.ts';

const USUAL_SOCKET = '/var/run/docker.sock';
const ANSWER_TIMEOUT_MS = 20_000;

export const ENGINE_GONE = 'the Docker engine went away';

/** Nothing names an engine, and there is none in the usual place. */
export class NoEngine extends EnvironmentError {}

export async function connectToEngine(): Promise<Docker> {
  // Loading it takes a third of a second, which commands without Docker need not pay.
  const { default: Dockerode } = await import('dockerode');
  const host = await namedHost();
  const connection = connectionTo(host);
  try {
    const docker = new Dockerode(connection);
    await docker.listContainers({ limit: 1, abortSignal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) });
    return docker;
  } catch (error) {
    const message = `no Docker engine answers${host ? ` at ${host}` : ''} (${messageOf(error)}). To mend this: ${remedyFor(error)}`;
    throw host === undefined && codeOf(error) === 'ENOENT'
      ? new NoEngine(message)
      : new EnvironmentError(message);
  }
}

/** The address that DOCKER_HOST or a context names, if either does. */
async function namedHost(): Promise<string | undefined> {
  if (process.env.DOCKER_HOST) return process.env.DOCKER_HOST;
  try {
    const context = process.env.DOCKER_CONTEXT || currentContext() || 'default';
    if (context === 'default') return undefined;
    const format = '{{.Endpoints.docker.Host}}';
    return (await execute('docker', ['context', 'inspect', '--format', format, '--', context])).trim();
  } catch (error) {
    throw new EnvironmentError(
      `cannot read the current Docker context (${messageOf(error)}). To mend this: docker context use NAME, or use --runtime local`,
    );
  }
}

function currentContext(): string | undefined {
  const path = join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');
  const text = existsSync(path) ? readFileSync(path, 'utf8').trim() : '';
  return (JSON.parse(text || '{}') as { currentContext?: string }).currentContext;
}

function connectionTo(host = `unix://${USUAL_SOCKET}`): Docker.DockerOptions {
  if (host.startsWith('unix://')) return { socketPath: host.slice('unix://'.length) || USUAL_SOCKET };
  requireProgram('docker', `, and the engine at ${host} is reached through it`);
  const agent = new DialStdioAgent({ keepAlive: true });
  return { host: 'docker', protocol: 'http', agent } as Docker.DockerOptions;
}

function remedyFor(error: unknown): string {
  if (codeOf(error) === 'EACCES') return 'sudo usermod -aG docker "$USER", then log in again';
  const first =
    error instanceof ProgramFailed
      ? 'see that "docker info" works'
      : 'start Docker (sudo systemctl start docker)';
  return `${first}, or use --runtime local`;
}

/** Absent for an engine that is reached over the network. */
export function socketOf(docker: Docker): string | undefined {
  const { socketPath } = docker.modem as { socketPath?: unknown };
  return typeof socketPath === 'string' ? socketPath : undefined;
}

/** For `catch`: swallows the engine's replies with these HTTP statuses. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof Error && 'statusCode' in error && statuses.includes(Number(error.statusCode))) {
      return undefined;
    }
    throw error;
  };
}

export const NOT_MODIFIED = 304;
export const BAD_REQUEST = 400;
export const NOT_FOUND = 404;
export const CONFLICT = 409;
