import type { Joining } from '../../model/cluster.ts';
import { Refused } from '../../model/errors.ts';
import { HttpClient, type HttpResponse } from '../clients/http.ts';
import type { Operator, Seat } from '../operator.ts';
import type { Administration, Launch, LaunchEditor, OperatorSettings } from '../target.ts';
import { headersOf, isRefusal } from './client.ts';
import { addFlags } from './configuration.ts';

interface Server {
  readonly ID: string;
  readonly Node: string;
  readonly Address: string;
  readonly Voter: boolean;
}

interface GossipMember {
  readonly Addr: string;
  readonly Port: number;
  readonly Status: number;
}

const ALIVE = 1;

/** The name of a server that Raft has and gossip has not. */
const NAMELESS = '(unknown)';

class ConsulOperator extends HttpClient implements Operator {
  constructor(private readonly member: OperatorSettings) {
    super(member, headersOf(member));
  }

  async transferLeadership(heir: string): Promise<void> {
    const seat = (await this.listMembers()).find(({ node }) => node === heir);
    if (!seat) throw new Refused(`${heir} is no member`);
    const response = await this.send('POST', `/v1/operator/raft/transfer-leader?id=${seat.id}`);
    if (response.status === 404) throw new Refused('this release of Consul cannot transfer leadership');
    this.bodyOf(response);
  }

  /** With `stale`, this server takes the snapshot and not the leader. It then cuts its log. */
  async snapshot(): Promise<void> {
    this.bodyOf(await this.send('GET', '/v1/snapshot?stale'));
  }

  async listMembers(): Promise<Seat[]> {
    const body = this.bodyOf(await this.send('GET', '/v1/operator/raft/configuration'));
    return (JSON.parse(body) as { Servers: Server[] }).Servers.map(({ ID, Node, Address, Voter }) => ({
      node: this.member.nodeAt(Address),
      ...{ id: ID, name: Node, address: Address },
      // Autopilot lets a new server vote once it has been healthy for a while.
      ...{ isVoter: Voter, hasJoined: Voter },
    }));
  }

  async leave(): Promise<void> {
    this.bodyOf(await this.send('PUT', '/v1/agent/leave'));
  }

  /** The leader adds back any server that gossip holds to be alive, so gossip is told first. */
  async removeMember({ id, name }: Seat): Promise<void> {
    if (name !== NAMELESS) {
      this.bodyOf(await this.send('PUT', `/v1/agent/force-leave/${encodeURIComponent(name)}`));
    }
    this.bodyOf(await this.send('DELETE', `/v1/operator/raft/peer?id=${id}`));
  }

  /** Nothing is asked for: the leader adds a server that joins the gossip. */
  async addMember(): Promise<Joining> {
    const members = JSON.parse(this.bodyOf(await this.send('GET', '/v1/agent/members'))) as GossipMember[];
    const alive = members.filter(({ Status }) => Status === ALIVE);
    return { seeds: alive.map(({ Addr, Port }) => `${Addr}:${Port}`).join(' ') };
  }

  protected isRefusal(response: HttpResponse): boolean {
    return isRefusal(response);
  }
}

export const administration: Administration = {
  actions: ['transfer-leadership', 'snapshot', 'remove-member', 'add-member'],
  connect: (settings) => new ConsulOperator(settings),
};

/** A server that may bootstrap could found a cluster of its own before it has met the others. */
export function launchToJoin(
  launch: Launch,
  { seeds = '' }: Joining,
  editor: LaunchEditor,
): string | undefined {
  const joins = seeds.split(' ').map((seed) => `-retry-join=${seed}`);
  return addFlags(launch, [...joins, '-hcl=bootstrap = false', '-hcl=bootstrap_expect = 0'], editor);
}
