import assert from 'node:assert';
import { addMember, FEWEST_VOTERS, promoteMember, removeMember } from '../../faults/kinds/operator.ts';
import { finish, type Nemesis } from '../../faults/nemesis.ts';
import { withDeadline } from '../../model/abort.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { Fault } from '../../model/sequence/sequence.ts';
import type { Roster, Standing } from '../../protocols/roster.ts';
import { nemesisFor, type ProxyContext } from '../../proxy/nemesis/context.ts';
import type { Processes } from '../../proxy/nemesis/processes.ts';
import type { Seat } from '../../targets/operator.ts';
import type { Operators } from './operators.ts';
import { GivenUp, seatOf, Tries } from './tries.ts';

export interface MembershipParts {
  readonly operators: Operators;
  readonly roster: Roster;
  /** The leader first. */
  readonly voters: () => readonly string[];
  /** Tells the command whether a node may exit for being no member. */
  readonly excuse: (node: string, isExcused: boolean) => Promise<void>;
  readonly onWipe: (node: string) => void;
  /** For one change. A round waits for it, so it cannot go on until healing. */
  readonly limitMs: number;
  readonly signal: AbortSignal;
}

/** What one change works with. */
interface Change extends Pick<ProxyContext, 'askRuntime'> {
  readonly node: string;
  readonly processes: Processes;
  readonly tries: Tries;
}

/** Removes, adds and promotes members, one change at a time and in the order of the steps. */
export class Membership {
  readonly nemeses: readonly Nemesis<Fault, ProxyContext>[] = [
    nemesisFor(removeMember, ({ node }, context) =>
      this.#inTurn(node, context, (each) => this.#remove(each)),
    ),
    nemesisFor(addMember, ({ node, learner = false }, context) =>
      this.#inTurn(node, context, (each) => this.#add(each, learner)),
    ),
    nemesisFor(promoteMember, ({ node }, context) =>
      this.#inTurn(node, context, (each) => this.#promote(each)),
    ),
  ];

  readonly #formerSeats = new Map<string, Seat>();
  /** By node, for a change that was asked for and never seen done: how to catch up with what became of it. */
  readonly #doubts = new Map<string, (tries: Tries) => Promise<void>>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly parts: MembershipParts) {}

  /** Brings the roster and the processes into line with the cluster's list. A cluster that gives none is left to the checks. */
  async settle(limitMs: number): Promise<void> {
    await this.#trying(this.parts.signal, limitMs, (tries) => this.#settleDoubts(tries));
  }

  #inTurn(
    node: string,
    context: ProxyContext,
    make: (change: Change) => Promise<void>,
  ): Promise<FaultEffect> {
    const { lifetime, processesOf, askRuntime } = context;
    lifetime.tookHold();
    const effect = this.#queue.then(async (): Promise<FaultEffect> => {
      const detail = await this.#trying(lifetime.signal, this.parts.limitMs, async (tries) => {
        await this.#settleDoubts(tries);
        await make({ node, processes: processesOf(node), askRuntime, tries });
      });
      return detail === undefined ? { touched: 1, unit: 'member' } : { touched: 0, detail };
    });
    // The failure is reported by the fault that asked.
    this.#queue = effect.catch(() => undefined);
    return effect;
  }

  /** Gives the reason if the work was given up. */
  #trying(
    end: AbortSignal,
    limitMs: number,
    work: (tries: Tries) => Promise<void>,
  ): Promise<string | undefined> {
    const { operators, voters } = this.parts;
    return withDeadline(end, limitMs, (signal) => work(new Tries(operators, voters, signal))).then(
      () => undefined,
      (error: unknown) => {
        if (error instanceof GivenUp) return error.message;
        throw error;
      },
    );
  }

  async #settleDoubts(tries: Tries): Promise<void> {
    for (const settle of this.#doubts.values()) await settle(tries);
  }

  async #remove(change: Change): Promise<void> {
    const { node, processes, tries } = change;
    const seats = await tries.list();
    const seat = seats.find((each) => each.node === node);
    if (!seat) throw new GivenUp(`${node} is no member`);
    if (seats.filter((each) => each !== seat && each.isVoter).length < FEWEST_VOTERS) {
      throw new GivenUp(`fewer than ${FEWEST_VOTERS} voters would be left`);
    }
    this.#formerSeats.set(node, seat);
    this.#doubts.set(node, (later) => this.#settleRemoval({ ...change, tries: later }));
    await this.parts.excuse(node, true);
    if (await this.parts.operators.mustLeave(node)) {
      // One that cannot say goodbye is removed by force.
      await tries.once(node, async (operator) => operator.leave?.()).catch(() => undefined);
      await retire(processes);
    }
    await tries.until(async (operator) => {
      const listed = await seatOf(node, operator);
      if (listed) await operator.removeMember?.(listed);
      if (listed && (await seatOf(node, operator))) throw new Error(`${node} is still listed`);
    });
    this.#noteRemoved(change);
  }

  /** While the member is listed the doubt stays, since a request that was held up may yet be committed. */
  async #settleRemoval(change: Change): Promise<void> {
    const { node, processes, tries } = change;
    if (!(await tries.until((operator) => seatOf(node, operator)))) return this.#noteRemoved(change);
    if (!processes.isRetired) return;
    processes.isRetired = false;
    await revive(processes);
  }

  /** The process is left running, as it is in a real cluster. It only is not started again. */
  #noteRemoved({ node, processes }: Change): void {
    processes.isRetired = true;
    this.#note(node, 'removed');
  }

  async #add(change: Change, isLearner: boolean): Promise<void> {
    const { node, processes, askRuntime } = change;
    if (!this.parts.roster.isRemoved(node)) throw new GivenUp(`${node} is a member already`);
    await retire(processes, () => askRuntime({ kind: '#alter-data', node, change: 'wipe' }).then(finish));
    this.parts.onWipe(node);
    this.#doubts.set(node, (later) => this.#settleAddition({ ...change, tries: later }, isLearner));
    await this.#launch(change, isLearner);
    await this.#awaitJoin(change);
  }

  async #settleAddition(change: Change, isLearner: boolean): Promise<void> {
    const { node, tries } = change;
    if (this.parts.roster.isRemoved(node)) {
      if (!(await tries.until((operator) => seatOf(node, operator)))) return this.#noteRemoved(change);
      await this.#launch(change, isLearner);
    }
    // From now on a member that does not join is the cluster's failure, which the checks must see.
    this.parts.roster.set(node, isLearner ? 'learner' : 'voter');
    await this.#awaitJoin(change);
  }

  async #launch({ node, processes, askRuntime, tries }: Change, isLearner: boolean): Promise<void> {
    const former = this.#formerSeats.get(node);
    assert(former, `${node} was never removed`);
    const joining = await tries.until(async (operator) => operator.addMember?.(former, isLearner));
    this.parts.roster.set(node, 'joining');
    await processes.whileDown(async () => {
      await askRuntime({ kind: '#relaunch', node, joining });
      processes.isRetired = false;
    });
    await revive(processes);
  }

  /** A new member may exit if it finds no peer that knows of it. Its operator would start it again. */
  async #awaitJoin({ node, processes, tries }: Change): Promise<void> {
    const { isVoter } = await tries.until(
      async (operator) => {
        const seat = await seatOf(node, operator);
        if (!seat?.hasJoined) throw new Error(`${node} has not joined`);
        // etcd lists a member as started seconds before it serves, if it had to catch up by a snapshot.
        await this.parts.operators.of(node);
        return seat;
      },
      () => revive(processes),
    );
    this.#note(node, isVoter ? 'voter' : 'learner');
    await this.parts.excuse(node, false);
  }

  async #promote({ node, tries }: Change): Promise<void> {
    if (this.parts.roster.standingOf(node) !== 'learner') throw new GivenUp(`${node} is no learner`);
    this.#doubts.set(node, async (later) => {
      const seat = await later.until((operator) => seatOf(node, operator));
      this.#note(node, seat?.isVoter ? 'voter' : 'learner');
    });
    await tries.until(async (operator) => {
      const seat = await seatOf(node, operator);
      if (!seat) throw new Error(`${node} is not listed`);
      if (!seat.isVoter) await operator.promoteMember?.(seat);
    });
    this.#note(node, 'voter');
  }

  #note(node: string, standing: Standing): void {
    this.parts.roster.set(node, standing);
    this.#doubts.delete(node);
  }
}

/** Stops a node for good, and then does `work`. */
async function retire(processes: Processes, work = (): Promise<unknown> => Promise.resolve()): Promise<void> {
  processes.isRetired = true;
  await processes.whileDown(work);
}

/** Starts a node that has exited, unless a fault holds it down. */
async function revive(processes: Processes): Promise<void> {
  if (processes.heldAs === undefined) await processes.start();
}
