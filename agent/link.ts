/** The agent's standard streams, on which it and the command call each other. */
import type { Readable, Writable } from 'node:stream';
import { decodeMultiStream, Encoder, ExtensionCodec } from '@msgpack/msgpack';
import { createBirpc, type BirpcReturn } from 'birpc';

export type Remote<Functions extends object> = BirpcReturn<Functions, object>;

/** Lets the other side call `local` in the session that it has begun. */
export type Join<Functions extends object> = (local: object) => Remote<Functions>;

/** MessagePack carries the trace's bytes as they are. An error travels as its message. */
const extensionCodec = new ExtensionCodec();
extensionCodec.register({
  type: 0,
  encode: (value) => (value instanceof Error ? Buffer.from(value.message) : null),
  decode: (bytes) => new Error(Buffer.from(bytes).toString()),
});

/** Sessions run side by side. Each call is marked with its own, so that one which comes late cannot act on another cluster. */
export class Link<Functions extends object> {
  readonly #encoder = new Encoder({ extensionCodec, ignoreUndefined: true });
  readonly #receivers = new Map<number, (call: unknown) => void>();
  /** Of the sessions that this side has begun. */
  readonly #remotes = new Map<number, Remote<Functions>>();
  #lastSession = 0;
  #closedBy: Error | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  /** Begins a session, in which the other side may call `local`. Its `$close` ends the session. */
  open(local: object): Remote<Functions> {
    const session = ++this.#lastSession;
    this.#send(session, 'begin');
    const remote = this.#join(session, local);
    this.#remotes.set(session, remote);
    if (this.#closedBy) remote.$close(this.#closedBy);
    return remote;
  }

  /** For when the other side is gone: every call fails from now on, and so do those that await an answer. */
  close(cause: Error): void {
    this.#closedBy = cause;
    for (const remote of this.#remotes.values()) remote.$close(cause);
  }

  /** Reads until the stream ends. `onSession` is told when the other side has begun a session, and must `join` it. */
  async listen(onSession?: (join: Join<Functions>) => void): Promise<void> {
    for await (const frame of decodeMultiStream(this.input, { extensionCodec })) {
      const [session, call] = frame as [number, unknown];
      if (call === 'begin') onSession?.((local) => this.#join(session, local));
      else if (call === 'end') this.#receivers.delete(session);
      else this.#receivers.get(session)?.(call);
    }
  }

  #join(session: number, local: object): Remote<Functions> {
    return createBirpc<Functions, object>(local, {
      post: (call) => this.#send(session, call),
      on: (receive) => this.#receivers.set(session, receive),
      off: () => {
        this.#receivers.delete(session);
        this.#remotes.delete(session);
        this.#send(session, 'end');
      },
      bind: 'functions',
      timeout: -1,
    });
  }

  #send(session: number, call: unknown): void {
    if (!this.#closedBy) this.output.write(this.#encoder.encode([session, call]));
  }
}
