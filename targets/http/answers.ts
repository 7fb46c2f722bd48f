/** Reads a service's answers as the `http` settings describe them. */
import { attempt, Misconfigured } from '../../model/errors.ts';
import { at } from '../../model/parsing/yaml-data.ts';
import type { Value } from '../../workloads/register/operations.ts';
import { describeResponse, type HttpResponse } from '../clients/http.ts';
import type { AnswerPattern, ReadSettings } from './settings.ts';
import { fillText, type Filling } from './template.ts';

/** Some stores keep JSON, and give a text back in quotes. */
const VALUE = /^("?)(-?\d+)\1$/;

export class Answer {
  /** `setting` is the key under `http` whose request this answers. */
  constructor(
    readonly response: HttpResponse,
    private readonly setting: string,
    private readonly filling: Filling,
  ) {}

  matches(patterns: readonly AnswerPattern[] = []): boolean {
    const { status, body } = this.response;
    return patterns.some(
      (pattern) =>
        (pattern.status ?? status) === status &&
        body.includes(pattern.text ?? '') &&
        (!pattern.field || this.#hasField(pattern.field, pattern)),
    );
  }

  /** The field as text. It is null if the JSON has a null there, and absent if it has nothing. */
  field(path: readonly string[]): string | null | undefined {
    const found = at(this.#json(), ...path.map((name) => fillText(name, this.filling)));
    if (found === undefined || found === null || typeof found === 'string') return found;
    return JSON.stringify(found);
  }

  /** Throws unless the status is 2xx. Only a server's error is to be expected of a request that is written well. */
  checkSuccess(): void {
    const { status, location } = this.response;
    if (status < 300) return;
    if (status >= 500 && status !== 501) {
      throw new Error(`http.${this.setting}: ${describeResponse(this.response)}`);
    }
    if (status < 400) {
      throw this.misfit(`it redirects to ${location ?? 'nowhere'}, which is not another member`);
    }
    if (status === 401 || status === 403) throw this.misfit('a login goes under http.headers');
    throw this.misfit('mend the request, or list the answer under http.refused');
  }

  value({ absent = [{ status: 404 }], value: path, base64 }: ReadSettings): Value {
    if (this.matches(absent)) return null;
    this.checkSuccess();
    const found = path ? this.field(path) : this.response.body;
    // An answer without the field may well be an error, so only the user can say that it means an absent key.
    if (found === undefined) {
      throw this.misfit(`it has no field ${path?.join('.')}; check "value" and "absent"`);
    }
    const text = (base64 ? Buffer.from(found ?? '', 'base64').toString() : (found ?? '')).trim();
    if (text === '' || text === 'null') return null;
    const [, , digits] = VALUE.exec(text) ?? [];
    if (digits !== undefined) return Number(digits);
    throw this.misfit('that is no value that we wrote; check "value", "base64" and "absent"');
  }

  misfit(problem: string): Misconfigured {
    return new Misconfigured(`http.${this.setting}: ${describeResponse(this.response)} (${problem})`);
  }

  #hasField(path: readonly string[], { equals = 'true', status }: AnswerPattern): boolean {
    // An error lacks the field too, and must not pass for an answer that leaves it out.
    const isAnswer = (status !== undefined || this.response.status < 300) && this.#json() !== undefined;
    return (equals !== null || isAnswer) && (this.field(path) ?? null) === equals;
  }

  #json(): unknown {
    return attempt((): unknown => JSON.parse(this.response.body));
  }
}
