import type Docker from 'dockerode';
import { codeOf, EnvironmentError, messageOf } from '../../model/errors.ts';
import { execute } from '../programs.ts';

const PING_TIMEOUT_MS = 5000;

export const ENGINE_GONE = 'the Docker engine went away';

/** The socket of the current Docker context, which Docker Desktop and others set in place of DOCKER_HOST. */
async function contextSocket(): Promise<string | undefined> {
  if (process.env.DOCKER_HOST) return undefined;
  const host = await execute('docker', [
    'context',
    'inspect',
    '--format',
    '{{.Endpoints.docker.Host}}',
  ]).catch(() => '');
  return /^unix:\/\/(.*)/.exec(host)?.[1];
}

/** Connects to the engine that `docker` itself would use. */
export async function connectToEngine(): Promise<Docker> {
  // Loading it takes a third of a second, which commands without Docker need not pay.
  const { default: Dockerode } = await import('dockerode');
  const socketPath = await contextSocket();
  const options = socketPath === undefined ? {} : { socketPath };
  try {
    await new Dockerode({ ...options, timeout: PING_TIMEOUT_MS }).ping();
    return new Dockerode(options);
  } catch (error) {
    const remedy =
      codeOf(error) === 'EACCES'
        ? 'sudo usermod -aG docker "$USER", then log in again'
        : 'start Docker (sudo systemctl start docker), or use --runtime local';
    throw new EnvironmentError(`no Docker engine answers (${messageOf(error)}). To mend this: ${remedy}`);
  }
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
export const NOT_FOUND = 404;
export const CONFLICT = 409;
