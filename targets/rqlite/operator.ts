import { Refused } from '../../model/errors.ts';
import type { HttpResponse } from '../clients/http.ts';
import type { Operator } from '../operator.ts';
import type { Administration, OperatorSettings } from '../target.ts';
import { RqliteClient } from './client.ts';

class RqliteOperator extends RqliteClient implements Operator {
  constructor(private readonly member: OperatorSettings) {
    super(member);
  }

  /** From 8.41. */
  async transferLeadership(heir: string): Promise<void> {
    const body = this.bodyOf(await this.send('GET', '/nodes?ver=2&timeout=100ms'));
    const { nodes = [] } = JSON.parse(body) as { nodes?: { id: string; addr: string }[] };
    const id = nodes.find(({ addr }) => this.member.nodeAt(addr) === heir)?.id;
    if (id === undefined) throw new Refused(`${heir} is not among the voters`);
    this.bodyOf(await this.send('POST', '/leader?wait', JSON.stringify({ id })));
  }

  /** From 8.26. */
  async snapshot(): Promise<void> {
    const response = await this.send('POST', '/snapshot');
    if (response.status === 204) throw new Refused('nothing has changed since the last snapshot');
    this.bodyOf(response);
  }

  /** It goes through the log like any statement, so every node does it. */
  async defragment(): Promise<void> {
    await this.execute(['VACUUM']);
  }

  /** An older release lacks the route. */
  protected override isRefusal(response: HttpResponse): boolean {
    return response.status === 404 || super.isRefusal(response);
  }
}

export const administration: Administration = {
  actions: ['transfer-leadership', 'snapshot', 'defragment'],
  connect: (settings) => new RqliteOperator(settings),
};
