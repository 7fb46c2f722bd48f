import { escapeRegExp, MASK } from '../../compose/carried/secrets.ts';
import type { Cluster } from '../../compose/cluster/detect.ts';
import type { Testbed } from '../../runtime/runtime.ts';
import type { AgentApi, Remote } from '../../agent/protocol.ts';
import type { HarnessOptions } from './harness.ts';

export type Mask = (text: string) => string;

/** The same testbed, from which no secret is heard. All logs, results and pages are made from what it says. */
export function overheardTestbed(
  testbed: Testbed,
  { mask, onStarted }: Pick<HarnessOptions, 'mask' | 'onStarted'>,
): Testbed {
  const changed: Pick<Testbed, 'start' | 'exec'> = {
    start: (observer, signal) =>
      testbed
        .start({ ...observer, onOutput: (instance, line) => observer.onOutput(instance, mask(line)) }, signal)
        .then(onStarted, (error: unknown) => {
          throw maskedError(error, mask);
        }),
    exec: (instance, command, onLine, signal) =>
      testbed.exec(instance, command, (line) => onLine(mask(line)), signal),
  };
  return new Proxy(testbed, {
    get(_, key): unknown {
      const value: unknown = Reflect.get(key in changed ? changed : testbed, key);
      return typeof value === 'function' ? value.bind(testbed) : value;
    },
  });
}

/** The same agent. It quotes what the members answered our clients, and they may have repeated a password. */
export function overheardAgent(agent: Remote<AgentApi>, mask: Mask): Remote<AgentApi> {
  const rethrow = (error: unknown): never => {
    throw maskedError(error, mask);
  };
  const changed: Pick<AgentApi, 'awaitReady' | 'exercise' | 'close'> = {
    awaitReady: (work) => agent.awaitReady(work).catch(rethrow),
    async exercise(...parameters) {
      const recovery = await agent.exercise(...parameters).catch(rethrow);
      return { ...recovery, replicas: recovery.replicas.map((replica) => withMaskedError(replica, mask)) };
    },
    async close() {
      const { peering, ...summary } = await agent.close();
      return { ...summary, peering: peering && { ...peering, unreadable: peering.unreadable.map(mask) } };
    },
  };
  return new Proxy(agent, { get: (_, key): unknown => Reflect.get(key in changed ? changed : agent, key) });
}

export function withMaskedError<Holder extends { readonly error?: string }>(
  holder: Holder,
  mask: Mask,
): Holder {
  return holder.error === undefined ? holder : { ...holder, error: mask(holder.error) };
}

/** Patterns meet only masked lines, so one that spells out a secret must look for the mask. */
export function withMaskedPatterns(cluster: Cluster, mask: Mask): Cluster {
  const adapt = ({ source, flags }: RegExp): RegExp =>
    new RegExp(
      source
        .split(MASK)
        .map((part) => mask(part).replaceAll(MASK, escapeRegExp(MASK)))
        .join(MASK),
      flags,
    );
  const { project, target } = cluster;
  const { output, points = {} } = project.settings;
  const settings = {
    ...project.settings,
    output: { findings: output?.findings?.map(adapt), ignore: output?.ignore?.map(adapt) },
    points: Object.fromEntries(
      Object.entries(points).map(([name, point]) => [name, { ...point, log: point.log && adapt(point.log) }]),
    ),
  };
  const logPoints = target.logPoints.map((point) => ({ ...point, pattern: adapt(point.pattern) }));
  return {
    ...cluster,
    project: { ...project, settings },
    target: { ...target, logPoints, fatalOutput: target.fatalOutput.map(adapt) },
  };
}

/** It stays the same object, since callers tell an interruption by that. */
export function maskedError(error: unknown, mask: Mask): unknown {
  if (error instanceof Error && mask(error.message) !== error.message) error.message = mask(error.message);
  return error;
}
