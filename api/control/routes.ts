import type { IncomingMessage } from 'node:http';
import type { Control, InjectionRequest, WaitRequest } from './control.ts';
import { readJson, Refusal } from './guard.ts';

interface Route {
  readonly method: string;
  readonly path: RegExp;
  /** The control checks the body, as it must for the library's callers too. */
  answer(control: Control, request: { body: unknown; id?: string }): Promise<object>;
}

const ROUTES: readonly Route[] = [
  { method: 'GET', path: /^\/v1\/status$/, answer: (control) => control.status() },
  {
    method: 'POST',
    path: /^\/v1\/injections$/,
    answer: (control, { body }) => control.inject(body as InjectionRequest),
  },
  {
    method: 'DELETE',
    path: /^\/v1\/injections(?:\/(\d+))?$/,
    answer: async (control, { id }) => ({ healed: await control.heal(id === undefined ? id : Number(id)) }),
  },
  {
    method: 'POST',
    path: /^\/v1\/wait$/,
    answer: async (control, { body }) => ({ found: (await control.wait(body as WaitRequest)) ?? null }),
  },
  { method: 'POST', path: /^\/v1\/copies$/, answer: (control) => control.copy() },
  { method: 'GET', path: /^\/v1\/project$/, answer: (control) => control.project() },
];

export async function answer(control: Control, request: IncomingMessage): Promise<object> {
  const { method, url = '' } = request;
  const routes = ROUTES.filter(({ path }) => path.test(url));
  if (routes.length === 0) throw new Refusal(404, `there is no ${url}; try GET /v1/status`);
  const route = routes.find((each) => each.method === method);
  if (!route) throw new Refusal(405, `${url} takes ${routes.map((each) => each.method).join(' and ')}`);
  const body = method === 'POST' ? await readJson(request) : undefined;
  return route.answer(control, { body, id: route.path.exec(url)?.[1] });
}
