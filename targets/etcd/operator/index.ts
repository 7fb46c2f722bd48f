import { finished } from 'node:stream/promises';
import type { ServiceError } from '@grpc/grpc-js';
import { OPERATOR_ACTIONS } from '../../../faults/kinds/operator.ts';
import type { Joining } from '../../../model/cluster.ts';
import { messageOf, Refused } from '../../../model/errors.ts';
import type { Operator, Seat } from '../../operator.ts';
import type { Administration, OperatorSettings } from '../../target.ts';
import { RANGE, STATUS, type Method } from '../api.ts';
import { EtcdConnection, metadataWith, plainError } from '../connection.ts';
import { MEMBER_ADD, MEMBER_LIST, MEMBER_PROMOTE, MEMBER_REMOVE, type Member } from './api.ts';
import { COMPACT, DEFRAGMENT, MOVE_LEADER, SNAPSHOT } from './api.ts';
import { OUTSIDER_OUTPUT } from './join.ts';

const UNUSED_KEY = 'conan-proxy/operator';

/** The statuses that etcd gives to what it has turned down, and the one such error that has another. */
const TURNED_DOWN =
  /^(FAILED_PRECONDITION|INVALID_ARGUMENT|NOT_FOUND|OUT_OF_RANGE|UNIMPLEMENTED)|unhealthy cluster/;

class EtcdOperator extends EtcdConnection implements Operator {
  constructor(private readonly settings: OperatorSettings) {
    super(settings);
  }

  async transferLeadership(heir: string): Promise<void> {
    const { members } = await this.call(MEMBER_LIST, {});
    const seat = members.map((member) => this.#seatOf(member)).find(({ node }) => node === heir);
    if (!seat) throw new Refused(`${heir} is no member`);
    await this.call(MOVE_LEADER, { targetId: seat.id });
  }

  /** A backup, as `etcdctl snapshot save` takes it. etcd has no call that makes Raft take a snapshot. */
  snapshot(): Promise<void> {
    const { path, serialize, deserialize } = SNAPSHOT;
    return this.login.send(async (token) => {
      const [metadata, options] = [metadataWith(token), this.callOptions()];
      const stream = this.grpc.makeServerStreamRequest(path, serialize, deserialize, {}, metadata, options);
      this.open.add(stream);
      await finished(stream.resume())
        .catch((error: unknown) => Promise.reject(plainError(error as ServiceError)))
        .finally(() => this.open.delete(stream));
    });
  }

  /** With `physical`, the answer waits until the old revisions are gone from the member's file. */
  async compact(): Promise<void> {
    const { header } = await this.call(STATUS, {});
    await this.call(COMPACT, { revision: header.revision, physical: true });
  }

  async defragment(): Promise<void> {
    await this.call(DEFRAGMENT, {});
  }

  /** 3.4 answers from the member's own copy, which a linearizable read first brings up to date. */
  async listMembers(): Promise<Seat[]> {
    await this.call(RANGE, { key: UNUSED_KEY });
    return (await this.call(MEMBER_LIST, {})).members.map((member) => this.#seatOf(member));
  }

  async removeMember({ id }: Seat): Promise<void> {
    await this.call(MEMBER_REMOVE, { id });
  }

  async addMember(former: Seat, isLearner: boolean): Promise<Joining> {
    let seats = await this.listMembers();
    if (!seats.some(({ address }) => address === former.address)) {
      const { members } = await this.call(MEMBER_ADD, { peerUrls: former.address.split(','), isLearner });
      seats = members.map((member) => this.#seatOf(member));
    }
    const entries = seats.flatMap(({ id, name, address }) => {
      const known = address === former.address ? former.name : name || id;
      return address.split(',').map((url) => `${known}=${url}`);
    });
    return { 'initial-cluster': entries.join() };
  }

  async promoteMember({ id }: Seat): Promise<void> {
    await this.call(MEMBER_PROMOTE, { id });
  }

  protected override call<Response>(method: Method<Response>, request: object): Promise<Response> {
    return super.call(method, request).catch((error: unknown) => {
      throw TURNED_DOWN.test(messageOf(error)) ? new Refused(messageOf(error)) : error;
    });
  }

  #seatOf({ id, name, peerUrls, isLearner }: Member): Seat {
    const node = [...peerUrls, name].map(this.settings.nodeAt).find(Boolean);
    return { node, id, name, address: peerUrls.join(), isVoter: !isLearner, hasJoined: name !== '' };
  }
}

export const administration: Administration = {
  actions: OPERATOR_ACTIONS.map(({ kind }) => kind),
  outsiderOutput: OUTSIDER_OUTPUT,
  connect: (settings) => new EtcdOperator(settings),
};
