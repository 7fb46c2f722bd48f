/** BIRD acknowledges no UPDATE, but its counters say when it has dealt with one. */
import { setTimeout as sleep } from 'node:timers/promises';
import { EnvironmentError } from '../../model/errors.ts';
import type { Clone } from '../checkpoint.ts';
import { quoteName, type BirdControl } from './control.ts';
import type { Speaker } from './speaker.ts';

const TIMEOUT_MS = 60_000;
/** Most waits end within this many polls, so there is no pause between them. */
const QUICK_POLLS = 5;

export interface Counters {
  isEstablished: boolean;
  /** Prefixes announced or withdrawn by the peer, whatever became of them. */
  received: number;
  /** Prefixes announced or withdrawn to the peer. */
  exported: number;
}

/** By protocol name: those of all protocols, or of the one that is named. */
export async function readCounters(control: BirdControl, name?: string): Promise<Map<string, Counters>> {
  const all = new Map<string, Counters>();
  let current: Counters | undefined;
  for (const line of await control.run(`show protocols all ${name === undefined ? '' : quoteName(name)}`)) {
    const [heading] = /^\S+/.exec(line) ?? [];
    if (heading) all.set(heading, (current = { isEstablished: false, received: 0, exported: 0 }));
    if (!current) continue;
    if (/^\s+BGP state:\s+Established/.test(line)) current.isEstablished = true;
    const [, way, first, last] =
      /^\s+(Import|Export) (?:updates|withdraws):\s+(\d+).*\s(\d+)$/.exec(line) ?? [];
    if (way === 'Import') current.received += Number(first);
    if (way === 'Export') current.exported += Number(last);
  }
  return all;
}

export async function waitFor(what: string, isDone: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + TIMEOUT_MS;
  for (let polls = 1; !(await isDone()); polls++) {
    if (performance.now() > deadline) throw new EnvironmentError(`gave up waiting for the clone to ${what}`);
    if (polls > QUICK_POLLS) await sleep(Math.min(polls - QUICK_POLLS, 20));
  }
}

export function speakerOf({ speakers }: Pick<Clone, 'speakers'>, peer: string): Speaker {
  const speaker = speakers.get(peer);
  if (!speaker) throw new EnvironmentError(`the clone has no peering ${peer}`);
  return speaker;
}

/** Lets `send` announce or withdraw so many prefixes as `peer`, and waits until the clone has dealt with them. */
export async function deliver(
  clone: Pick<Clone, 'control' | 'speakers'>,
  peer: string,
  prefixes: number,
  send: (speaker: Speaker) => void,
): Promise<void> {
  const speaker = speakerOf(clone, peer);
  const received = async (): Promise<number> => {
    speaker.throwIfEnded();
    return (await readCounters(clone.control, peer)).get(peer)?.received ?? 0;
  };
  const goal = (await received()) + prefixes;
  send(speaker);
  await waitFor(`read the UPDATEs of ${peer}`, async () => (await received()) >= goal);
}
