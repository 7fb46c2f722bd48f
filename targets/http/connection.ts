import { attempt, messageOf, Misconfigured, Redirected, Refused } from '../../model/errors.ts';
import { mapValues } from '../../model/parsing/yaml-data.ts';
import { describeResponse, HttpClient, type HttpResponse } from '../clients/http.ts';
import type { ClientSettings } from '../target.ts';
import { Answer } from './answers.ts';
import { blanksOf, type HttpSettings, type RequestSettings } from './settings.ts';
import { fillJson, fillText, type Filling } from './template.ts';

/** 303 is left out, since it says that the request was carried out. */
const REDIRECTS = [301, 302, 307, 308];

/** The base of all that sends one member the requests which the `http` block of `x-conan` describes. */
export abstract class DescribedConnection<Member extends ClientSettings = ClientSettings> extends HttpClient {
  #hasAnswered = false;

  constructor(
    protected readonly member: Member,
    protected readonly http: HttpSettings,
  ) {
    super(member, {});
  }

  /** `ask` tells refusals, since a pattern may need the request's key. */
  protected isRefusal(): boolean {
    return false;
  }

  /** Throws if the member turned the request away. */
  protected async ask(setting: string, settings: RequestSettings, filling: Filling): Promise<Answer> {
    const response = await this.request(settings, filling);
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

  protected async request(settings: RequestSettings, filling: Filling): Promise<HttpResponse> {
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
