import { Refused } from '../../model/errors.ts';
import { parseDuration } from '../../model/parsing/duration.ts';
import type { Lease } from '../../workloads/lease/operations.ts';
import { describeResponse } from '../clients/http.ts';
import type { HttpClient } from '../clients/http.ts';
import { bodyOf } from './responses.ts';

/**
 * A session ends, legally, when its node fails a health check or leaves the catalog. So ours have no checks, and
 * belong to a node that is only an entry in the catalog, which no fault can touch. Nothing dials its address.
 */
const NODE = { Node: 'conan-proxy', Address: '127.0.0.1' };

const LEAST_TTL = /Invalid Session TTL .* between \[(\w+)=/;

/** Sessions that nothing but their TTL can end, and whose keys are deleted with them. */
export class Sessions {
  #hasNode = false;
  /** The servers' `session_ttl_min`, which their first refusal tells. */
  #leastTtlMs = 0;

  constructor(private readonly http: HttpClient) {}

  async create(wantedTtlMs: number): Promise<Lease> {
    if (!this.#hasNode) bodyOf(await this.http.send('PUT', '/v1/catalog/register', JSON.stringify(NODE)));
    this.#hasNode = true;

    const ttlMs = Math.ceil(Math.max(wantedTtlMs, this.#leastTtlMs));
    // `NodeChecks` replaced `Checks` in 1.7.
    const session = { Node: NODE.Node, TTL: `${ttlMs}ms`, Behavior: 'delete', Checks: [], NodeChecks: [] };
    const response = await this.http.send('PUT', '/v1/session/create', JSON.stringify(session));
    const leastTtlMs = parseDuration(LEAST_TTL.exec(response.body)?.[1] ?? '');
    if (leastTtlMs !== undefined) {
      this.#leastTtlMs = leastTtlMs;
      throw new Refused(describeResponse(response));
    }
    return { id: (JSON.parse(bodyOf(response)) as { ID: string }).ID, ttlMs };
  }

  async renew(id: string): Promise<Lease | undefined> {
    const response = await this.http.send('PUT', `/v1/session/renew/${id}`);
    if (response.status === 404) return undefined;
    const [session] = JSON.parse(bodyOf(response)) as { TTL: string }[];
    const ttlMs = parseDuration(session?.TTL ?? '');
    if (ttlMs === undefined) throw new Error(describeResponse(response));
    return { id, ttlMs };
  }
}
