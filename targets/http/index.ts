import { registers } from '../../workloads/register/index.ts';
import type { Target } from '../target.ts';
import { DescribedClient } from './client.ts';
import type { HttpSettings } from './settings.ts';

/** The key under `http` that gives the client each of its optional methods. */
const SETTINGS = new Map<string, keyof HttpSettings>([
  ['compareAndSwap', 'cas'],
  ['readOwnCopy', 'own-copy'],
  ['status', 'status'],
]);

/** What the `http` block of `x-conan` gives a system, in place of any client that it had. */
export function httpParts(
  http: HttpSettings,
): Required<Pick<Target, 'connect' | 'whyClientLacks' | 'workloads'>> {
  return {
    connect: (member) => new DescribedClient(member, http),
    whyClientLacks(method) {
      const setting = SETTINGS.get(method);
      if (!setting) return `a client made from "http" in x-conan has no ${method}`;
      return http[setting] ? undefined : `"http" in x-conan has no "${setting}"`;
    },
    // Every store has its own way to say that a key must be absent, if any.
    workloads: { kv: registers([], { swapsAbsentKeys: false }) },
  };
}
