/** A client of the chat completions API, which OpenAI defined and most model servers copy. */
import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';
import type { Logger } from 'pino';
import { z } from 'zod';
import { withDeadline } from '../../model/abort.ts';
import { formatDuration } from '../../model/parsing/duration.ts';
import { codeOf, EnvironmentError, InputError, messageOf } from '../../model/errors.ts';
import { describeResponse } from '../../targets/clients/http.ts';
import { post, type Response } from './post.ts';
import type { Prompt } from './question.ts';

/** Not OPENAI_API_KEY, which would then go to whichever server is named. */
export const KEY_VARIABLE = 'CONAN_API_KEY';

const MOST_ATTEMPTS = 7;
const FIRST_PAUSE_MS = 1000;
/** A longer wait is a spent quota. The user can come back, and loses nothing. */
const LONGEST_PAUSE_MS = 10 * 60_000;

const TOO_LONG = /context.{0,20}(length|size|window)|too (long|large)|too many tokens/i;
/** A wrong address or certificate does not get better. */
const LASTING_FAILURE = /^(ECONNREFUSED|ENOTFOUND|EPROTO|HPE_.*|.*CERT.*|UNABLE_TO_VERIFY.*)$/;

const completionSchema = z.object({
  choices: z.array(
    z.object({ message: z.object({ content: z.string().nullish() }), finish_reason: z.string().nullish() }),
  ),
});

/** `too-long` means that the question, or its answer, did not fit the model. */
export const replySchema = z.union([z.object({ text: z.string() }), z.literal('too-long')]);

export type Reply = z.infer<typeof replySchema>;

export interface EndpointSettings {
  readonly endpoint: string;
  readonly model: string;
  readonly timeoutMs: number;
  readonly logger?: Logger;
}

function completionsUrl(typed: string): URL {
  const url = URL.canParse(typed) ? new URL(typed) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new InputError('--endpoint: expected an http or https URL, such as http://127.0.0.1:8080/v1');
  }
  if (url.username || url.password) {
    throw new InputError(`--endpoint: put the key in ${KEY_VARIABLE}, not in the URL`);
  }
  url.pathname = url.pathname.replace(/(\/chat\/completions)?\/*$/, '/chat/completions');
  return url;
}

/** Retry-After is a number of seconds or a date. */
function pauseAskedMs(retryAfter = ''): number | undefined {
  const ms = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, Math.ceil(ms));
}

/** A failure that is worth another attempt. */
class TransientFailure extends Error {
  constructor(
    message: string,
    readonly askedPauseMs: number | undefined = undefined,
  ) {
    super(message);
  }
}

export class ChatEndpoint {
  /** The URL without its query, which may hold a secret. */
  readonly address: string;
  readonly model: string;
  readonly #url: URL;
  readonly #key = process.env[KEY_VARIABLE]?.trim() ?? '';
  #takesSchema = true;
  #hasResponded = false;

  constructor(private readonly settings: EndpointSettings) {
    this.#url = completionsUrl(settings.endpoint);
    this.address = this.#url.origin + this.#url.pathname;
    this.model = settings.model;
    if (/[^ -~]/.test(this.#key)) throw new InputError(`${KEY_VARIABLE} holds a character that no key has`);
  }

  async ask({ messages, schema }: Prompt, signal: AbortSignal): Promise<Reply> {
    const plain = { model: this.model, messages };
    if (this.#takesSchema) {
      const format = { type: 'json_schema', json_schema: { name: 'points', strict: true, schema } };
      const response = await this.#send({ ...plain, temperature: 0, response_format: format }, signal);
      if (![400, 422].includes(response.status) || TOO_LONG.test(response.body)) return this.#read(response);
      // Some servers take no schema, and some models no temperature.
      this.settings.logger?.info(`asking without a schema after ${describeResponse(response)}`);
      this.#takesSchema = false;
    }
    return this.#read(await this.#send(plain, signal));
  }

  #read(response: Response): Reply {
    const { status, body } = response;
    if (status === 413 || ([400, 422].includes(status) && TOO_LONG.test(body))) return 'too-long';
    const problem = `${this.address}: ${describeResponse(response)}`;
    if (status === 401 || status === 403) throw new InputError(`${problem}; check ${KEY_VARIABLE}`);
    if (status >= 300) throw new InputError(`${problem}; check --endpoint and --model`);
    try {
      const [choice] = completionSchema.parse(JSON.parse(body)).choices;
      return choice?.finish_reason === 'length' ? 'too-long' : { text: choice?.message.content ?? '' };
    } catch {
      throw new EnvironmentError(`${problem}; this is not a chat completion`);
    }
  }

  /** Gives the first response that is not worth another attempt. */
  #send(json: object, signal: AbortSignal): Promise<Response> {
    const attempt = async (): Promise<Response> => {
      const response = await this.#post(json, signal);
      if (response.status < 500 && ![408, 429].includes(response.status)) return response;
      throw new TransientFailure(describeResponse(response), pauseAskedMs(response.retryAfter));
    };
    return pRetry(attempt, {
      retries: MOST_ATTEMPTS - 1,
      // The pause is taken below, since p-retry's own cannot follow Retry-After.
      minTimeout: 0,
      onFailedAttempt: async (failure) => {
        if (!(failure instanceof TransientFailure)) throw failure;
        const problem = `${this.address}: ${failure.message}`;
        const pauseMs = failure.askedPauseMs ?? FIRST_PAUSE_MS * 2 ** (failure.attemptNumber - 1);
        if (failure.retriesLeft === 0) {
          throw new EnvironmentError(`${problem}; gave up after ${MOST_ATTEMPTS} attempts`);
        }
        if (pauseMs > LONGEST_PAUSE_MS) {
          throw new EnvironmentError(`${problem}; it asks us to wait ${formatDuration(pauseMs)}`);
        }
        this.settings.logger?.warn(`${problem}; trying again in ${formatDuration(pauseMs)}`);
        await sleep(pauseMs, undefined, { signal });
      },
    }).finally(() => signal.throwIfAborted());
  }

  async #post(json: object, signal: AbortSignal): Promise<Response> {
    const { timeoutMs } = this.settings;
    const headers = this.#key ? { authorization: `Bearer ${this.#key}` } : {};
    const began = performance.now();
    try {
      const response = await withDeadline(signal, timeoutMs, (deadline) =>
        post(this.#url, headers, json, deadline),
      );
      this.#hasResponded = true;
      return { ...response, body: this.#withoutKey(response.body) };
    } catch (error) {
      signal.throwIfAborted();
      const code = String(codeOf(error));
      // The failure to reach both addresses of `localhost` has a code and no message.
      const cause = messageOf(error) || code;
      if (!this.#hasResponded && LASTING_FAILURE.test(code)) {
        throw new EnvironmentError(`${this.address}: ${cause}`);
      }
      const isLate = code === 'ABORT_ERR' || performance.now() - began >= timeoutMs;
      throw new TransientFailure(isLate ? `no answer in ${formatDuration(timeoutMs)}` : cause);
    }
  }

  /** Servers quote the key in their errors. A very short one is a dummy, and would be found in any text. */
  #withoutKey(body: string): string {
    return this.#key.length < 8 ? body : body.replaceAll(this.#key, '[key]');
  }
}
