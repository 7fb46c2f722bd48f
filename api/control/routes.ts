import type { IncomingMessage } from 'node:http';
import type { Control, InjectionRequest, WaitRequest } from './control.ts';
import { readJson, Refusal } from './guard.ts';

/** The control checks the body, as it must for the library's callers too. */
type Handlers = Readonly<Record<string, (body: unknown) => Promise<object>>>;

/** What a path answers to, by method. */
function handlersOf(control: Control, path: string): Handlers {
  const heal = async (id?: number): Promise<object> => ({ healed: await control.heal(id) });
  switch (path) {
    case '/v1/status':
      return { GET: () => control.status() };
    case '/v1/injections':
      return { POST: (body) => control.inject(body as InjectionRequest), DELETE: () => heal() };
    case '/v1/wait':
      return { POST: async (body) => ({ found: (await control.wait(body as WaitRequest)) ?? null }) };
    case '/v1/copies':
      return { POST: () => control.copy() };
    case '/v1/project':
      return { GET: () => control.project() };
  }
  const id = /^\/v1\/injections\/(\d+)$/.exec(path)?.[1];
  if (id === undefined) throw new Refusal(404, `there is no ${path}; try GET /v1/status`);
  return { DELETE: () => heal(Number(id)) };
}

export async function answer(control: Control, request: IncomingMessage): Promise<object> {
  const { method = '', url = '' } = request;
  const handlers = handlersOf(control, url);
  const handler = handlers[method];
  if (!handler) throw new Refusal(405, `${url} takes ${Object.keys(handlers).join(' and ')}`);
  return handler(method === 'POST' ? await readJson(request) : undefined);
}
