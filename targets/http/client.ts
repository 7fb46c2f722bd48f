import { attempt, messageOf, Misconfigured, Redirected, Refused } from '../../model/errors.ts';
import { mapValues } from '../../model/parsing/yaml-data.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Client } from '../clients/client.ts';
import { describeResponse, HttpClient, type HttpResponse } from '../clients/http.ts';
import { readEach } from '../clients/read-each.ts';
import type { ClientSettings } from '../target.ts';
import { Answer } from './answers.ts';
import { blanksOf, type HttpSettings, type ReadSettings, type RequestSettings } from './settings.ts';
import { fillJson, fillText, type Filling } from './template.ts';
import { trialKey, tryOut } from './trial.ts';

/** 303 is left out, since it says that the request was carried out. */
const REDIRECTS = [301, 302, 307, 308];

/** A route such as `/key/{key}` often takes one segment only, and some stores allow few characters. */
function plain(key: string): string {
  return key.replace(/\/$/, '').replaceAll('/', '-');
}

/** A client that the `http` block of `x-conan` describes. It has only the methods that the block gives it. */
export class DescribedClient extends HttpClient implements Client {
  readonly compareAndSwap: Client['compareAndSwap'];
  readonly readOwnCopy: Client['readOwnCopy'];
  readonly status: Client['status'];
  readonly #trialKey = trialKey();
  #hasAnswered = false;

  constructor(
    private readonly member: ClientSettings,
    private readonly http: HttpSettings,
  ) {
    super(member, {});
    const { cas, 'own-copy': ownCopy, status } = http;
    this.compareAndSwap = cas && this.#compareAndSwap.bind(this, cas);
    this.readOwnCopy = ownCopy && ((_, keys = []) => this.#readOwnCopy(ownCopy, keys));
    this.status = status && this.#status.bind(this, status);
  }

  setUp(): Promise<void> {
    return tryOut(this, this.#trialKey);
  }

  async read(key: string): Promise<Value> {
    return (await this.#ask('read', this.http.read, { key: plain(key) })).value(this.http.read);
  }

  async write(key: string, value: number): Promise<void> {
    (await this.#ask('write', this.http.write, { key: plain(key), value })).checkSuccess();
  }

  /** `#ask` tells refusals, since a pattern may need the request's key. */
  protected isRefusal(): boolean {
    return false;
  }

  async #compareAndSwap(
    cas: NonNullable<HttpSettings['cas']>,
    key: string,
    expected: Value,
    value: number,
  ): Promise<boolean> {
    if (expected === null) throw new Refused('http.cas cannot expect an absent key; write the key first');
    const answer = await this.#ask('cas', cas, { key: plain(key), value, expected });
    if (answer.matches(cas.mismatch)) return false;
    answer.checkSuccess();
    return true;
  }

  #readOwnCopy(settings: ReadSettings, keys: readonly string[]): Promise<Copy> {
    return readEach(keys, async (key) =>
      (await this.#ask('own-copy', settings, { key: plain(key) })).value(settings),
    );
  }

  async #status(settings: NonNullable<HttpSettings['status']>): Promise<NodeStatus> {
    const answer = new Answer(await this.#send(settings, {}), 'status', {});
    const leads = answer.matches([settings.leads]);
    // Where the status code tells the leader, the others answer with an error.
    if (settings.leads.status === undefined) answer.checkSuccess();
    if (!settings.term) return { leads };
    const term = answer.field(settings.term) ?? undefined;
    if (leads && term === undefined) {
      throw answer.misfit(`it has no field ${settings.term.join('.')}; check "term"`);
    }
    return { leads, term };
  }

  /** Throws if the member turned the request away. */
  async #ask(setting: string, settings: RequestSettings, filling: Filling): Promise<Answer> {
    const response = await this.#send(settings, filling);
    const answer = new Answer(response, setting, filling);
    if (answer.matches(this.http.refused)) throw new Refused(describeResponse(response));
    const node = this.#redirectionOf(response);
    if (node !== undefined) throw new Redirected(`HTTP ${response.status}: redirected to ${node}`, node);
    return answer;
  }

  /** The other member that a response sends us to. */
  #redirectionOf({ status, location = '' }: HttpResponse): string | undefined {
    if (!REDIRECTS.includes(status)) return undefined;
    const host = attempt(() => new URL(location, 'http://itself.invalid').hostname);
    return this.member.others?.find(({ hosts }) => hosts.some((each) => each.toLowerCase() === host))?.node;
  }

  async #send(settings: RequestSettings, filling: Filling): Promise<HttpResponse> {
    const { request, json } = settings;
    const body = bodyOf(settings, filling);
    const headers = {
      ...(body !== undefined && { 'Content-Length': String(Buffer.byteLength(body)) }),
      ...(json !== undefined && { 'Content-Type': 'application/json' }),
      ...this.http.headers,
      ...mapValues(settings.headers ?? {}, (value) => fillText(value, filling)),
    };
    try {
      const path = fillText(request.path, filling, encodeURIComponent);
      const response = await this.send(request.method, path, body, undefined, headers);
      this.#hasAnswered = true;
      return response;
    } catch (error) {
      if (this.#hasAnswered || error instanceof Refused) throw error;
      const hint = `port ${this.member.port} has given no HTTP answer yet; check client-port and client-tls`;
      // A member that is only slow may still answer, but not one that speaks another protocol.
      const Failure = messageOf(error).startsWith('no answer') ? Error : Misconfigured;
      throw new Failure(`${messageOf(error)} (${hint})`);
    }
  }
}

/** The value is the body, unless the request has another place for it. */
function bodyOf(settings: RequestSettings, filling: Filling): string | undefined {
  if (settings.json !== undefined) return JSON.stringify(fillJson(settings.json, filling));
  if (settings.body !== undefined) return fillText(settings.body, filling);
  return filling.value === undefined || blanksOf(settings).includes('value')
    ? undefined
    : String(filling.value);
}
