import assert from 'node:assert';
import { Refused } from '../../model/errors.ts';
import type { Operator } from '../../targets/operator.ts';
import type { PlannedMember } from '../protocol.ts';
import type { Deadlines } from '../round/deadlines.ts';
import { until } from '../until.ts';

export interface OperatorsParts {
  /** Makes a new operator of each member. */
  readonly connect: () => Promise<Map<string, Operator>>;
  readonly deadlines: Deadlines;
  readonly signal: AbortSignal;
}

/** An operator of each member, on connections of their own. A round with no action makes none. */
export class Operators {
  #operators: Promise<ReadonlyMap<string, Operator>> | undefined;

  constructor(private readonly parts: OperatorsParts) {}

  /** Connects ahead of the first action, so that it leaves the moment that its step fires. */
  async prepare(): Promise<void> {
    const operators = await this.#connect();
    await Promise.all([...operators.values()].map((operator) => this.#awaitConnection(operator)));
  }

  /** Rejects with `Refused` if the member cannot be reached. */
  async of(node: string): Promise<Operator> {
    const operator = (await this.#connect()).get(node);
    assert(operator, `${node} has no operator`);
    if (await this.#awaitConnection(operator)) return operator;
    throw new Refused(`${node} accepts no connection`);
  }

  /** Whether a member must be stopped before the cluster can be rid of it. */
  async mustLeave(node: string): Promise<boolean> {
    return (await this.#connect()).get(node)?.leave !== undefined;
  }

  async close(): Promise<void> {
    for (const operator of (await this.#operators?.catch(() => undefined))?.values() ?? []) operator.close();
  }

  #connect(): Promise<ReadonlyMap<string, Operator>> {
    return (this.#operators ??= this.parts.connect());
  }

  #awaitConnection(operator: Operator): Promise<boolean | undefined> {
    const { deadlines, signal } = this.parts;
    return until(() => operator.isConnected(), deadlines.requestMs, signal);
  }
}

/** The member that a system means by `HOST`, `HOST:PORT` or a URL. */
export function memberAt(address: string, members: readonly PlannedMember[]): PlannedMember | undefined {
  const host = address.replace(/^\w+:\/\/|:\d+\/?$/g, '').toLowerCase();
  return members.find(({ hosts }) => hosts.some((each) => each.toLowerCase() === host));
}
