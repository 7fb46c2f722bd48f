import { Refused } from '../../model/errors.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Client } from '../clients/client.ts';
import { readEach } from '../clients/read-each.ts';
import type { ClientSettings } from '../target.ts';
import { Answer } from './answers.ts';
import { DescribedConnection } from './connection.ts';
import type { HttpSettings, ReadSettings } from './settings.ts';
import { trialKey, tryOut } from './trial.ts';

/** A route such as `/key/{key}` often takes one segment only, and some stores allow few characters. */
function plain(key: string): string {
  return key.replace(/\/$/, '').replaceAll('/', '-');
}

/** A client that the `http` block of `x-conan` describes. It has only the methods that the block gives it. */
export class DescribedClient extends DescribedConnection implements Client {
  readonly compareAndSwap: Client['compareAndSwap'];
  readonly readOwnCopy: Client['readOwnCopy'];
  readonly status: Client['status'];
  readonly #trialKey = trialKey();

  constructor(member: ClientSettings, http: HttpSettings) {
    super(member, http);
    const { cas, 'own-copy': ownCopy, status } = http;
    this.compareAndSwap = cas && this.#compareAndSwap.bind(this, cas);
    this.readOwnCopy = ownCopy && ((_, keys = []) => this.#readOwnCopy(ownCopy, keys));
    this.status = status && this.#status.bind(this, status);
  }

  setUp(): Promise<void> {
    return tryOut(this, this.#trialKey);
  }

  async read(key: string): Promise<Value> {
    return (await this.ask('read', this.http.read, { key: plain(key) })).value(this.http.read);
  }

  async write(key: string, value: number): Promise<void> {
    (await this.ask('write', this.http.write, { key: plain(key), value })).checkSuccess();
  }

  async #compareAndSwap(
    cas: NonNullable<HttpSettings['cas']>,
    key: string,
    expected: Value,
    value: number,
  ): Promise<boolean> {
    if (expected === null) throw new Refused('http.cas cannot expect an absent key; write the key first');
    const answer = await this.ask('cas', cas, { key: plain(key), value, expected });
    if (answer.matches(cas.mismatch)) return false;
    answer.checkSuccess();
    return true;
  }

  #readOwnCopy(settings: ReadSettings, keys: readonly string[]): Promise<Copy> {
    return readEach(keys, async (key) =>
      (await this.ask('own-copy', settings, { key: plain(key) })).value(settings),
    );
  }

  async #status(settings: NonNullable<HttpSettings['status']>): Promise<NodeStatus> {
    const answer = new Answer(await this.request(settings, {}), 'status', {});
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
}
