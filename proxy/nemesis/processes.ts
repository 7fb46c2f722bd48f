import type { Started } from '../../faults/nemesis.ts';
import type { NodeOperation } from '../../faults/primitives.ts';
import type { FaultEffect } from '../../model/records/fault-record.ts';
import type { FaultLifetime } from './fault-lifetime.ts';

/** Takes the place of the runtime's plain operation. */
type Perform = () => Promise<FaultEffect>;

const NOTHING: FaultEffect = { touched: 0, unit: 'process' };

/**
 * One node's processes, as faults take them away and give them back. What a fault may do is decided when its step
 * fires, and the runtime is then asked in that same order. A fault that finds the node in no state for it does nothing.
 */
export class Processes {
  /** How often we have ended them. */
  deaths = 0;
  /** Set while the node is out of its cluster. Nothing starts it then. */
  isRetired = false;
  #held: { readonly by: 'kill' | 'pause'; readonly lifetime: FaultLifetime } | undefined;
  #isRestarting = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly operate: (operation: NodeOperation) => Promise<FaultEffect>,
    private readonly onDeath: () => void,
  ) {}

  /** What a fault has made of them, if one has. */
  get heldAs(): 'killed' | 'paused' | undefined {
    return this.#held && (this.#held.by === 'kill' ? 'killed' : 'paused');
  }

  /** Keeps the node dead or paused while the fault lasts. A kill takes the place of a pause. */
  async hold(by: 'kill' | 'pause', lifetime: FaultLifetime, perform?: Perform): Promise<Started> {
    if (this.#held?.by === 'kill' || this.#held?.by === by) return NOTHING;
    this.#release();
    const held = (this.#held = { by, lifetime });
    const effect = await this.#enqueue(by, perform);
    const stop = async (): Promise<FaultEffect> => {
      if (this.#held === held) await (by === 'kill' ? this.start() : this.resume());
      return effect;
    };
    // A node that had died by itself is held down all the same, or its restart policy would bring it back.
    return by === 'kill' || effect.touched > 0 ? { stop } : stop();
  }

  /** A kill by other means. A node that is held down already still has unsynced data to lose. */
  cutPower(lifetime: FaultLifetime, perform: Perform): Promise<Started> {
    return this.#held?.by === 'kill' ? this.#inTurn(perform) : this.hold('kill', lifetime, perform);
  }

  start(): Promise<FaultEffect> {
    if (this.#held?.by === 'pause') return Promise.resolve(NOTHING);
    this.#release();
    return this.#enqueue('revive');
  }

  resume(): Promise<FaultEffect> {
    if (this.#held?.by !== 'pause') return Promise.resolve(NOTHING);
    this.#release();
    return this.#enqueue('resume');
  }

  /** Kills the node, awaits `work`, and starts the node again unless a kill holds it down. */
  async whileDown<Result>(work: () => Promise<Result>): Promise<Result> {
    const isHeldDown = this.#held?.by === 'kill';
    if (!isHeldDown) this.#release();
    const [, result] = await Promise.all([
      this.#enqueue('kill'),
      this.#inTurn(work),
      isHeldDown || this.#enqueue('revive'),
    ]);
    return result;
  }

  async restart(
    by: 'kill' | 'shut-down',
    lifetime: FaultLifetime,
    meanwhile?: () => Promise<void>,
  ): Promise<FaultEffect> {
    if (this.#isRestarting || this.#held?.by === 'kill') return NOTHING;
    this.#isRestarting = true;
    // A paused process could not act on its stop signal, but one that is to be killed must not run again.
    const unpaused = by === 'shut-down' ? this.resume() : this.#release();
    const [result] = await Promise.all([
      this.#enqueue(by, by === 'shut-down' ? () => this.#shutDown(lifetime) : undefined).finally(() =>
        lifetime.tookHold(),
      ),
      meanwhile && this.#inTurn(meanwhile),
      this.#enqueue('revive'),
      unpaused,
    ]);
    this.#isRestarting = false;
    return result;
  }

  #release(): undefined {
    this.#held?.lifetime.end();
    this.#held = undefined;
  }

  #enqueue(operation: NodeOperation, perform = () => this.operate(operation)): Promise<FaultEffect> {
    return this.#inTurn(async () => {
      if (operation === 'revive' && this.isRetired) return NOTHING;
      const result = await perform();
      if (operation === 'kill' || operation === 'shut-down') {
        this.deaths++;
        this.onDeath();
      }
      return result;
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.#queue.then(work);
    // The failure is reported by the fault that asked.
    this.#queue = done.catch(() => undefined);
    return done;
  }

  /** Healing does not wait out a grace period, which may be long. */
  async #shutDown(lifetime: FaultLifetime): Promise<FaultEffect> {
    const exited = this.operate('shut-down');
    if (!(await Promise.race([exited, lifetime.over]))) await this.operate('kill');
    return exited;
  }
}
