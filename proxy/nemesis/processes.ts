import type { NodeOperation, OperationResult } from '../../model/node-operation.ts';
import type { FaultLifetime } from './fault-lifetime.ts';

const NOTHING: OperationResult = { processes: 0 };

/**
 * One node's processes, as faults take them away and give them back. What a fault may do is decided when its step
 * fires, and the runtime is then asked in that same order. A fault that finds the node in no state for it does nothing.
 */
export class Processes {
  /** How often we have ended them. */
  deaths = 0;
  #held: { readonly by: 'kill' | 'pause'; readonly lifetime: FaultLifetime } | undefined;
  #isRestarting = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly operate: (operation: NodeOperation) => Promise<OperationResult>,
    private readonly onDeath: () => void,
  ) {}

  get heldAs(): 'killed' | 'paused' | undefined {
    return this.#held && (this.#held.by === 'kill' ? 'killed' : 'paused');
  }

  /** Keeps the node dead or paused while the fault lasts. A kill takes the place of a pause. */
  async hold(by: 'kill' | 'pause', lifetime: FaultLifetime): Promise<OperationResult> {
    if (this.#held?.by === 'kill' || this.#held?.by === by) return NOTHING;
    this.#release();
    const held = (this.#held = { by, lifetime });
    const result = await this.#enqueue(by);
    // A node that had died by itself is held down all the same, or its restart policy would bring it back.
    if (by === 'kill' || result.processes > 0) await lifetime.last();
    if (this.#held === held) await (by === 'kill' ? this.start() : this.resume());
    return result;
  }

  start(): Promise<OperationResult> {
    if (this.#held?.by === 'pause') return Promise.resolve(NOTHING);
    this.#release();
    return this.#enqueue('revive');
  }

  resume(): Promise<OperationResult> {
    if (this.#held?.by !== 'pause') return Promise.resolve(NOTHING);
    this.#release();
    return this.#enqueue('resume');
  }

  async restart(by: 'kill' | 'shut-down', lifetime: FaultLifetime): Promise<OperationResult> {
    if (this.#isRestarting || this.#held?.by === 'kill') return NOTHING;
    this.#isRestarting = true;
    // A paused process could not act on its stop signal, but one that is to be killed must not run again.
    const unpaused = by === 'shut-down' ? this.resume() : this.#release();
    const [result] = await Promise.all([
      this.#enqueue(by, by === 'shut-down' ? () => this.#shutDown(lifetime) : undefined).finally(() =>
        lifetime.tookHold(),
      ),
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

  #enqueue(operation: NodeOperation, perform = () => this.operate(operation)): Promise<OperationResult> {
    const done = this.#queue.then(async () => {
      const result = await perform();
      if (operation === 'kill' || operation === 'shut-down') {
        this.deaths++;
        this.onDeath();
      }
      return result;
    });
    // The failure is reported by the fault that asked.
    this.#queue = done.catch(() => undefined);
    return done;
  }

  /** Healing does not wait out a grace period, which may be long. */
  async #shutDown(lifetime: FaultLifetime): Promise<OperationResult> {
    const exited = this.operate('shut-down');
    if (!(await Promise.race([exited, lifetime.over]))) await this.operate('kill');
    return exited;
  }
}
