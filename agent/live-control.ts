/** The agent's part in the control of a running `up`. */
import { isOpen, type Injection, type InjectionStatus } from '../model/sequence/injection.ts';
import type { ClusterStatus, WaitResult, WaitCondition } from '../model/records/status.ts';
import type { Proxy } from '../proxy/proxy.ts';

export interface LiveControlApi {
  status(): ClusterStatus;
  /** Starts one more cursor, and resolves once the steps that are due at once have taken hold. */
  addInjection(injection: Injection): Promise<InjectionStatus>;
  /** Heals that one, or all. Gives those that were open, with their counts at that moment. */
  healInjections(which: { readonly id?: number }): Promise<InjectionStatus[]>;
  waitFor(condition: WaitCondition, limitMs: number): Promise<WaitResult | undefined>;
}

export function liveControlOf(proxy: () => Proxy): LiveControlApi {
  return {
    status() {
      const { tracer, statusTracker, injections } = proxy();
      const ms = tracer.now();
      return {
        ms,
        leader: statusTracker.leader,
        members: statusTracker.membersAt(ms),
        injections: injections.statuses,
      };
    },
    addInjection: (injection) => proxy().injections.add(injection),
    async healInjections({ id }) {
      const { injections } = proxy();
      const open = injections.statuses.filter((each) => isOpen(each) && each.id === (id ?? each.id));
      await injections.heal(id);
      return open.map((each) => ({ ...each, state: 'healed' }));
    },
    waitFor: (condition, limitMs) => proxy().statusTracker.waitFor(condition, limitMs),
  };
}
