/** Where members report state-change points: by gRPC or in datagrams, on one port number. */
import { createSocket, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { Server, ServerCredentials, status } from '@grpc/grpc-js';
import type { handleUnaryCall, ServiceDefinition } from '@grpc/grpc-js';
import protobuf from 'protobufjs';
import type { Endpoint } from '../../model/cluster.ts';
import type { StateChange } from '../../model/records/trace.ts';
import { PointGate, type PointNames, type Refusal } from './point-gate.ts';

/** Bounds the time for which one datagram or call can keep the proxy from the peers' traffic. */
const LONGEST_MESSAGE_BYTES = 1400;

const SERVER_OPTIONS = {
  'grpc.enable_channelz': 0,
  'grpc.max_concurrent_streams': 100,
  'grpc.max_receive_message_length': LONGEST_MESSAGE_BYTES,
};

export interface MonitorPlan extends PointNames {
  /** The text of `clients/monitor.proto`, which the agent cannot read from where it runs. */
  readonly proto: string;
  readonly endpoints: readonly Endpoint[];
  readonly nodeByAddress: Readonly<Record<string, string>>;
}

export interface MonitorListener {
  onStateChange(change: StateChange): void;
  onWarning(text: string): void;
}

export class MonitorService {
  readonly #grpc = new Server(SERVER_OPTIONS);
  readonly #sockets: Socket[] = [];
  readonly #gates = new Map<string, PointGate>();
  readonly #warned = new Set<Refusal['cause']>();

  constructor(
    private readonly plan: MonitorPlan,
    private readonly listener: MonitorListener,
  ) {
    this.#grpc.addService(definitionOf(plan.proto), { Report: this.#onCall });
  }

  async listen(): Promise<void> {
    const bind = promisify(this.#grpc.bindAsync.bind(this.#grpc));
    for (const { address, port } of this.plan.endpoints) {
      const socket = createSocket('udp4', (datagram, sender) => this.#onDatagram(datagram, sender.address));
      this.#sockets.push(socket);
      await once(socket.bind(port, address), 'listening');
      await bind(`ipv4:${address}:${port}`, ServerCredentials.createInsecure());
    }
  }

  close(): void {
    this.#grpc.forceShutdown();
    for (const socket of this.#sockets.splice(0)) socket.close();
  }

  #onDatagram(datagram: Buffer, sender: string): void {
    const node = this.plan.nodeByAddress[sender];
    if (node === undefined) return;
    if (datagram.length > LONGEST_MESSAGE_BYTES) {
      return this.#warn(node, {
        cause: 'bad-name',
        rule: `a datagram holds ${LONGEST_MESSAGE_BYTES} bytes at most`,
      });
    }
    for (const line of datagram.toString().split('\n')) if (line.trim() !== '') this.#report(node, line);
  }

  readonly #onCall: handleUnaryCall<{ point: string }, object> = (call, answer) => {
    const node = this.plan.nodeByAddress[call.getPeer().replace(/:\d+$/, '')];
    if (node === undefined) {
      return answer({ code: status.PERMISSION_DENIED, details: 'the caller is no member' });
    }
    const refusal = this.#report(node, call.request.point);
    if (!refusal) return answer(null, {});
    const code = refusal.cause === 'bad-name' ? status.INVALID_ARGUMENT : status.RESOURCE_EXHAUSTED;
    answer({ code, details: refusal.rule });
  };

  #report(node: string, name: string): Refusal | undefined {
    let gate = this.#gates.get(node);
    if (!gate) this.#gates.set(node, (gate = new PointGate(this.plan)));
    const outcome = gate.admit(name, performance.now());
    if (typeof outcome !== 'string') {
      this.#warn(node, outcome);
      return outcome;
    }
    this.listener.onStateChange({ node, point: outcome, source: 'client' });
    return undefined;
  }

  #warn(node: string, { cause, rule }: Refusal): void {
    if (!this.#warned.has(cause)) this.listener.onWarning(`some points from ${node} are ignored: ${rule}`);
    this.#warned.add(cause);
  }
}

function definitionOf(proto: string): ServiceDefinition {
  const service = protobuf.parse(proto).root.lookupService('Monitor');
  const methods = service.methodsArray.map(({ name, requestType, responseType }) => {
    const [request, response] = [service.lookupType(requestType), service.lookupType(responseType)];
    const method: ServiceDefinition[string] = {
      path: `/${service.fullName.slice(1)}/${name}`,
      requestStream: false,
      responseStream: false,
      requestSerialize: (value: object) => Buffer.from(request.encode(value).finish()),
      requestDeserialize: (bytes) => request.decode(bytes),
      responseSerialize: (value: object) => Buffer.from(response.encode(value).finish()),
      responseDeserialize: (bytes) => response.decode(bytes),
    };
    return [name, method] as const;
  });
  return Object.fromEntries(methods);
}
