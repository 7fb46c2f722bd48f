/** The agent's standard streams, on which it and the command call each other for one session after another. */
import type { Readable, Writable } from 'node:stream';
import { decodeMultiStream, Encoder, ExtensionCodec } from '@msgpack/msgpack';
import { createBirpc, type BirpcReturn } from 'birpc';

export type Remote<Functions extends object> = BirpcReturn<Functions, object>;

/** MessagePack carries the trace's bytes as they are. An error travels as its message. */
const extensionCodec = new ExtensionCodec();
extensionCodec.register({
  type: 0,
  encode: (value) => (value instanceof Error ? Buffer.from(value.message) : null),
  decode: (bytes) => new Error(Buffer.from(bytes).toString()),
});

/** Each call is marked with its session, so that one which comes late cannot act on the next cluster. */
export class Link<Functions extends object> {
  readonly #encoder = new Encoder({ extensionCodec, ignoreUndefined: true });
  #session = 0;
  #remote: Remote<Functions> | undefined;
  #closedBy: Error | undefined;
  #receive: ((call: unknown) => void) | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {}

  /** Begins the next session, in which the other side may call `local`. Its `$close` ends the session. */
  open(local: object): Remote<Functions> {
    const session = ++this.#session;
    this.#remote = createBirpc<Functions, object>(local, {
      post: (call) => this.output.write(this.#encoder.encode([session, call])),
      on: (receive) => (this.#receive = receive),
      off: () => (this.#receive = undefined),
      bind: 'functions',
      timeout: -1,
    });
    if (this.#closedBy) this.#remote.$close(this.#closedBy);
    return this.#remote;
  }

  /** For when the other side is gone: every call fails from now on, and so do those that await an answer. */
  close(cause: Error): void {
    this.#closedBy = cause;
    this.#remote?.$close(cause);
  }

  /** Reads until the stream ends. `onSession` must `open` this side when the other side has begun a session. */
  async listen(onSession?: () => void): Promise<void> {
    for await (const frame of decodeMultiStream(this.input, { extensionCodec })) {
      const [session, call] = frame as [number, unknown];
      if (session > this.#session) onSession?.();
      if (session === this.#session) this.#receive?.(call);
    }
  }
}
