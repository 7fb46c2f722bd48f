/**
 * How calls travel between the agent and the command: each as a line of JSON, an error as its message. If the
 * first argument is bytes, they follow the line as they are, so that the trace need not be encoded again.
 */
import type { Readable, Writable } from 'node:stream';
import { Input, take } from '../codecs/input.ts';
import type { Parser } from '../codecs/input.ts';

/** A request or a response, as far as we look into it. `a` and `e` are birpc's names for the arguments and the error. */
export interface Call {
  readonly a?: readonly unknown[];
  readonly e?: unknown;
  /** The length of the first argument, if that follows. */
  readonly bytes?: number;
}

export function writeCall(output: Writable, call: Call): void {
  const [first, ...others] = call.a ?? [];
  if (Buffer.isBuffer(first)) {
    output.cork();
    writeCall(output, { ...call, a: others, bytes: first.length });
    output.write(first);
    output.uncork();
  } else {
    output.write(`${JSON.stringify(call.e instanceof Error ? { ...call, e: call.e.message } : call)}\n`);
  }
}

export function readCalls(stream: Readable, onCall: (call: Call) => void): void {
  const input = new Input();
  const parser = parseCalls(input, onCall);
  stream.on('data', (bytes: Buffer) => {
    input.push(bytes);
    parser.next();
  });
}

function* parseCalls(input: Input, onCall: (call: Call) => void): Parser<never> {
  for (;;) {
    yield* input.takeLine(Infinity);
    const { bytes, ...call } = JSON.parse(Buffer.concat(input.cut()).toString()) as Call;
    onCall(bytes === undefined ? call : { ...call, a: [yield* take(input, bytes), ...(call.a ?? [])] });
    input.cut();
  }
}
