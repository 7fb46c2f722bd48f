import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { CarriedCluster } from '../../model/records/carried-cluster.ts';
import { EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import type { InjectionStatus } from '../../model/sequence/injection.ts';
import type { LiveStatus } from '../../report/text/live.ts';
import { findUp, readAddress } from './address.ts';
import type { Control, DataCopy, InjectionRequest } from './control.ts';

/** Controls an `up` in another process. */
export class RemoteControl implements Omit<Control, 'wait'> {
  readonly #out: string;

  /** Without a run folder, it is the only one that is running. */
  constructor(
    out?: string,
    private readonly signal?: AbortSignal,
    flag?: string,
  ) {
    this.#out = findUp(out, flag);
  }

  status(): Promise<LiveStatus> {
    return this.#call('GET', '/v1/status');
  }

  inject(injection: InjectionRequest): Promise<InjectionStatus> {
    return this.#call('POST', '/v1/injections', injection);
  }

  async heal(id?: number): Promise<InjectionStatus[]> {
    const path = `/v1/injections${id === undefined ? '' : `/${id}`}`;
    return (await this.#call<{ healed: InjectionStatus[] }>('DELETE', path)).healed;
  }

  copy(): Promise<DataCopy> {
    return this.#call('POST', '/v1/copies', {});
  }

  project(): Promise<CarriedCluster> {
    return this.#call('GET', '/v1/project');
  }

  async #call<Answer>(method: string, path: string, body?: object): Promise<Answer> {
    const { status, answer } = await this.#exchange(method, path, body).catch((error: unknown) => {
      this.signal?.throwIfAborted();
      throw new EnvironmentError(`the cluster of ${this.#out} does not answer: ${messageOf(error)}`);
    });
    if (status === 200) return answer as Answer;
    const { error } = answer as { error: string };
    throw status === 400 || status === 413 ? new InputError(error) : new EnvironmentError(error);
  }

  async #exchange(
    method: string,
    path: string,
    body?: object,
  ): Promise<{ status?: number; answer: unknown }> {
    const { socket: socketPath, port, token = '' } = readAddress(this.#out);
    const headers = { 'content-type': 'application/json', authorization: `Bearer ${token}` };
    const where = socketPath === undefined ? { host: '127.0.0.1', port } : { socketPath };
    const sent = request({ ...where, method, path, headers, agent: false, signal: this.signal });
    const [response] = (await once(sent.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
    return { status: response.statusCode, answer: await json(response) };
  }
}
