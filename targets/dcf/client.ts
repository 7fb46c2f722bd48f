import { Refused } from '../../model/errors.ts';
import type { Value } from '../../workloads/register/operations.ts';
import type { Copy, NodeStatus } from '../../model/records/observations.ts';
import type { Client } from '../clients/client.ts';
import { PooledClient } from '../clients/pooled.ts';
import type { ClientSettings } from '../target.ts';
import { LineConnection } from './line-connection.ts';

const ABSENT = '-';

/** Speaks the line protocol that examples/dcf/node.c describes. */
export class DcfClient extends PooledClient<LineConnection> implements Client {
  async read(key: string): Promise<Value> {
    const [value] = await this.#ask(`get ${key}`);
    return value === ABSENT ? null : Number(value);
  }

  async write(key: string, value: number): Promise<void> {
    await this.#ask(`put ${key} ${value}`);
  }

  async compareAndSwap(key: string, expected: Value, next: number): Promise<boolean> {
    const [outcome] = await this.#ask(`cas ${key} ${expected ?? ABSENT} ${next}`);
    return outcome !== 'mismatch';
  }

  async append(key: string, value: number): Promise<void> {
    await this.#ask(`add ${key} ${value}`);
  }

  async readOwnCopy(prefix: string): Promise<Copy> {
    const items = (await this.#ask(`dump ${prefix}`)).map((item) => {
      const [key = '', value = ''] = item.split('=');
      // Each number of a list is followed by a comma.
      return [key, value.endsWith(',') ? value.split(',').slice(0, -1).map(Number) : Number(value)] as const;
    });
    return Object.fromEntries(items);
  }

  async status(): Promise<NodeStatus> {
    const [role, term = ''] = await this.#ask('status');
    return { leads: role === 'leader', term };
  }

  protected dial(settings: ClientSettings): LineConnection {
    return new LineConnection(settings);
  }

  /** Returns the words after "ok". */
  #ask(request: string): Promise<string[]> {
    return this.use(async (connection) => {
      const [outcome, ...words] = (await connection.ask(request)).split(' ');
      if (outcome === 'ok') return words;
      throw outcome === 'refused' ? new Refused(words.join(' ')) : new Error(words.join(' '));
    });
  }
}
