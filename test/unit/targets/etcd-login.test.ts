// When a request is sent again, and who logs in. The errors are worded as etcd words them.
import { expect, test, vi } from 'vitest';
import { Refused } from '../../../model/errors.ts';
import { credentialsOf } from '../../../targets/etcd/credentials.ts';
import { Login } from '../../../targets/etcd/login.ts';

const fails = (message: string) => vi.fn(() => Promise.reject(new Error(`etcdserver: ${message}`)));
const issues = (token: string) => vi.fn(() => Promise.resolve(token));
const accepts = (valid: string) =>
  vi.fn((token) => (token === valid ? Promise.resolve('done') : fails('invalid auth token')()));

function loginTo(address: string, authenticate, scope = {}) {
  const login = { user: 'root', password: 'sesame' };
  return new Login({ address, port: 2379, timeoutMs: 1000, login, scope }, authenticate);
}

test.for(['request timed out', 'leader changed', 'server stopped'])(
  'after "%s" a write is neither sent again nor refused',
  async (error) => {
    const write = fails(error);
    await expect(loginTo('a', issues('new')).send(write)).rejects.not.toBeInstanceOf(Refused);
    expect(write).toHaveBeenCalledOnce();
  },
);

test('a renewal that is turned down stays unknown, and the next has a token', async () => {
  const [login, renew] = [loginTo('a', issues('new')), accepts('new')];
  await expect(login.sendOnce(renew)).rejects.not.toBeInstanceOf(Refused);
  expect(await login.sendOnce(renew)).toBe('done');
  expect(renew.mock.calls).toEqual([[undefined], ['new']]);
});

test("one login serves all requests and members of a cluster, but not the next round's", async () => {
  const [scope, authenticate, cutOff] = [{}, issues('new'), fails('request timed out')];
  await Promise.all([1, 2, 3].map(() => loginTo('a', authenticate, scope).send(accepts('new'))));
  expect(authenticate).toHaveBeenCalledOnce();
  expect(await loginTo('b', cutOff, scope).send(accepts('new'))).toBe('done');
  await expect(loginTo('b', cutOff).send(accepts('new'))).rejects.toStrictEqual(
    new Refused('cannot log in: etcdserver: request timed out'),
  );
});

test('another member logs in for a learner', async () => {
  const scope = {};
  loginTo('voter', issues('new'), scope);
  expect(await loginTo('learner', fails('rpc not supported for learner'), scope).send(accepts('new'))).toBe(
    'done',
  );
});

test('the token is dropped once authentication is turned off', async () => {
  const login = loginTo('a', fails('authentication is not enabled').mockResolvedValueOnce('old'));
  await login.send(accepts('old'));
  expect(await login.send(accepts(undefined))).toBe('done');
});

test.for([
  [
    { ETCDCTL_USER: 'me:you', ETCDCTL_PASSWORD: 'p' },
    { user: 'me:you', password: 'p' },
  ],
  [
    { ETCDCTL_USER: 'me:p', ETCD_ROOT_PASSWORD: 'r' },
    { user: 'root', password: 'r' },
  ],
  [{ ETCDCTL_USER: 'me', ETCD_ROOT_PASSWORD: '' }, undefined],
])('the login of %j', ([environment, login]) => {
  expect(credentialsOf({ environment }).login).toEqual(login);
});
