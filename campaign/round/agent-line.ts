import { text } from 'node:stream/consumers';
import { Link, type Remote } from '../../agent/link.ts';
import type { AgentApi, HostApi } from '../../agent/protocol.ts';
import { EnvironmentError, messageOf } from '../../model/errors.ts';
import type { AgentStreams } from '../../runtime/runtime.ts';

/** The command's line to one agent, which may serve several testbeds. */
export class AgentLine {
  readonly #link: Link<AgentApi>;
  readonly #loss = new AbortController();

  constructor({ stdin, stdout, stderr }: AgentStreams) {
    this.#link = new Link(stdout, stdin);
    this.#link.listen().catch((error: unknown) => this.#lose(messageOf(error)));
    void text(stderr).then((complaint) => this.#lose(complaint.trim()));
  }

  /** Aborted, with the cause, once the agent is gone. */
  get loss(): AbortSignal {
    return this.#loss.signal;
  }

  /** Begins a session with the agent, which may call `host` until the session is closed. */
  connect(host: HostApi): Remote<AgentApi> {
    return this.#link.open(host);
  }

  #lose(complaint: string): void {
    const error = new EnvironmentError(`the proxy stopped unexpectedly${complaint && `:\n${complaint}`}`);
    this.#loss.abort(error);
    this.#link.close(error);
  }
}
