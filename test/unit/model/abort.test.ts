import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { unlessAborted } from '../../../model/abort.ts';

test('work that ends leaves no listener on a signal that lives on', async () => {
  const { signal } = new AbortController();
  await expect(unlessAborted(Promise.resolve(1), signal)).resolves.toBe(1);
  await expect(unlessAborted(Promise.reject(new Error('failed')), signal)).rejects.toThrow('failed');
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});

test('an abort ends the wait with its reason, whether it comes before or during the work', async () => {
  const controller = new AbortController();
  const endless = new Promise(() => {});
  const waiting = unlessAborted(endless, controller.signal);
  controller.abort(new Error('interrupted'));
  await expect(waiting).rejects.toThrow('interrupted');
  await expect(unlessAborted(endless, controller.signal)).rejects.toThrow('interrupted');
});
