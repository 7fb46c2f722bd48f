/** A stand-in for an OpenAI-compatible model server, on loopback. */
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export interface Asked {
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: { model: string; messages: { content: string }[]; response_format?: object };
  /** The excerpt that the question is about. */
  readonly code: string;
  readonly ms: number;
}

/** What the model says, a raw response, or what the server does in place of one. */
export type Reaction =
  | { readonly says: string; readonly finish?: string }
  | { readonly status: number; readonly headers?: Record<string, string>; readonly body?: string }
  | 'hang'
  | 'reset';

/** A model that names the numbered lines on which the source has a comment such as `// @role`. */
export function byMarks({ code }: Asked): Reaction {
  const points = [...code.matchAll(/^(\d+): .* @(\w+)/gm)].map(([, line, kind]) => ({
    line: Number(line),
    kind,
    reason: 'marked',
  }));
  return { says: JSON.stringify({ points }) };
}

export async function startModelServer(react: (asked: Asked, number: number) => Reaction = byMarks) {
  const asked: Asked[] = [];
  const server = createServer(async (request, response) => {
    const body = (await json(request)) as Asked['body'];
    const { url = '', headers } = request;
    const question = { url, headers, body, code: body.messages.at(-1)!.content, ms: Date.now() };
    const reaction = react(question, asked.push(question));
    if (reaction === 'hang') return;
    if (reaction === 'reset') return void request.socket.destroy();
    if ('status' in reaction) {
      return void response.writeHead(reaction.status, reaction.headers).end(reaction.body);
    }
    response.end(
      JSON.stringify({
        choices: [{ message: { content: reaction.says }, finish_reason: reaction.finish ?? 'stop' }],
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(async () => void (await close()));
  return { endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, asked, close };
}
