/** Looks at the running services until enough is known. */
import { setTimeout as sleep } from 'node:timers/promises';
import { hasNamed, isCluster, possibleMembersOf } from '../../deployment/detection/recognition.ts';
import type { Candidates, Recognition } from '../../deployment/detection/recognition.ts';
import { isAnchored } from '../../deployment/isolation.ts';
import { recogniseProcesses } from './by-processes.ts';
import { recogniseProtocol, type Proof, type Reading } from './by-protocol.ts';
import { Captures } from './captures.ts';
import { inspect, type ContainerState, type Inspector } from './inspector.ts';
import { Likeness } from './likeness.ts';
import { Traffic } from './traffic.ts';

const POLL_MS = 50;

/** A start script may sleep or wait for its peers, and shows no change meanwhile. */
const LONGEST_UNCHANGED_MS = 20_000;
const LONGEST_SURVEY_MS = 120_000;

/** Members may gossip or join before their first election, so a weak proof must outlast that. */
const DOUBT_MS: Readonly<Record<Proof, number>> = { protocol: 0, carrier: 2500, unread: 6000 };

/** Inspects the processes until nothing changes. If they match no system, goes by the openings of their connections. */
export async function pollForMembers(
  inspector: Inspector,
  candidates: Candidates,
  signal: AbortSignal,
): Promise<Recognition[]> {
  const paths = new Set<string>();
  const traffic = new Traffic();
  const captures = new Captures(inspector, traffic);
  const began = performance.now();
  let last = { view: '', since: began };
  for (;;) {
    const { running, states } = await look(inspector, candidates, [...paths]);
    traffic.note(states);
    const systems = recogniseProcesses(candidates.targets, states, paths);
    const known = systems.find((system) => isCluster(system) && hasNamed(system, candidates));
    const reading = known ? undefined : recogniseProtocol(traffic, candidates);
    const found = reading && isCluster(reading) ? [reading, ...systems] : systems;

    const now = performance.now();
    const members = found.map((each) => [each.target.codec.name, ...each.members.keys()]);
    const view = JSON.stringify([running, [...paths], members, traffic.routes.length]);
    const isSteady = view === last.view;
    if (!isSteady) last = { view, since: now };
    const isLate = now - last.since > LONGEST_UNCHANGED_MS || now - began > LONGEST_SURVEY_MS;
    if (isLate || running.length < 2) return found;

    const isStarting = (name: string): boolean => running.includes(name) && !traffic.servers.has(name);
    if (known && isSteady && !possibleMembersOf(known, candidates).some(isStarting)) return found;
    if (reading && now - last.since >= doubtMsOf(reading, traffic, candidates, running)) return found;

    if (reading && isSteady) await captures.makeIfDue(reading);
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function look(
  inspector: Inspector,
  { instances }: Candidates,
  paths: readonly string[],
): Promise<{ running: string[]; states: Map<string, ContainerState> }> {
  const all = await inspector.running();
  // Without a network of its own an instance can be no member.
  const running = instances.flatMap((each) => (isAnchored(each) && all.includes(each.name) ? each.name : []));
  const inspected = await Promise.all(running.map((name) => inspect(inspector, name, paths)));
  const states = new Map(
    running.flatMap((name, index) => (inspected[index] ? [[name, inspected[index]]] : [])),
  );
  return { running, states };
}

/** For how long nothing may change before a reading is believed. */
function doubtMsOf(reading: Reading, traffic: Traffic, candidates: Candidates, running: string[]): number {
  const { members, undialled, proof } = reading;
  if (!isCluster(reading) || undialled.length > 0) return Infinity;
  const likeness = new Likeness(candidates.instances, traffic.servers);
  const missing = candidates.named ?? likeness.stillStarting(reading, candidates);
  if (missing.some((name) => running.includes(name) && !members.has(name))) return Infinity;
  const mayJoin = (name: string): boolean =>
    !members.has(name) && [...members.keys()].some((member) => likeness.doSameJob(name, member));
  return Math.max(DOUBT_MS[proof], [...traffic.servers.keys()].some(mayJoin) ? DOUBT_MS.carrier : 0);
}
