/** Which engine the user means: the one that `docker` and Compose would take. */
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type Docker from 'dockerode';
import { EnvironmentError, messageOf } from '../../../model/errors.ts';
import { execute, requireProgram } from '../../host/programs.ts';
import { DialStdioAgent } from './dial-stdio.ts';

const USUAL_SOCKET = '/var/run/docker.sock';

/** The address that DOCKER_HOST or a context names, if either does. */
export async function namedHost(): Promise<string | undefined> {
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

export function connectionTo(host = `unix://${USUAL_SOCKET}`): Docker.DockerOptions {
  if (host.startsWith('unix://')) return { socketPath: host.slice('unix://'.length) || USUAL_SOCKET };
  requireProgram('docker', `, and the engine at ${host} is reached through it`);
  const agent = new DialStdioAgent({ keepAlive: true });
  return { host: 'docker', protocol: 'http', agent } as Docker.DockerOptions;
}
