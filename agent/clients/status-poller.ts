import { setTimeout as sleep } from 'node:timers/promises';
import type { Timeouts } from '../../model/cluster.ts';
import type { Roles } from '../../protocols/roles.ts';
import type { Client } from '../../targets/clients/client.ts';

/** A new leader is known within a tenth of the time that its election took, at a cost that a small machine can bear. */
const POLLS_AN_ELECTION_TIMEOUT = 10;
const SHORTEST_PAUSE_MS = 20;
const LONGEST_PAUSE_MS = 100;

/** Reading a member's keys starts a process. */
const CONNECT_PAUSE_MS = 500;

export interface StatusPollerParts {
  readonly node: string;
  /** A client for each way to the member. It may fail until that has started, since its keys are read from inside it. */
  readonly connect: () => Promise<Client[]>;
  readonly roles: Pick<Roles, 'takesReports' | 'noteStatus'>;
  readonly timeouts: Timeouts;
  readonly signal: AbortSignal;
}

/** Asks one member for its role again and again, until the wire shows roles or the session ends. It never rejects. */
export async function pollStatus({
  node,
  connect,
  roles,
  timeouts,
  signal,
}: StatusPollerParts): Promise<void> {
  const wantedMs = timeouts.electionMs / POLLS_AN_ELECTION_TIMEOUT;
  const pauseMs = Math.min(Math.max(wantedMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
  let clients: Client[] | undefined;
  const ask = async (): Promise<void> => {
    clients ??= await connect();
    const status = await clients.find((client) => client.isConnected())?.status?.();
    if (status && !signal.aborted) roles.noteStatus(node, status);
  };
  while (roles.takesReports && !signal.aborted) {
    // A member that does not answer keeps the role that it had, until another takes over.
    await ask().catch(() => undefined);
    await sleep(clients ? pauseMs : CONNECT_PAUSE_MS);
  }
  for (const client of clients ?? []) client.close();
}
