import { endsEpisode, repeatAround, spanAround } from '../../model/sequence/episodes.ts';
import { fileMatcher, type FileEvent } from '../../model/sequence/file.ts';
import type { Injection } from '../../model/sequence/injection.ts';
import { matchesContent } from '../../model/sequence/match.ts';
import { referencesOf } from '../../model/sequence/node-reference.ts';
import type { Request, RequestPoint } from '../../model/sequence/request.ts';
import { isEventOf, type Sequence, type Step, type TriggerPoint } from '../../model/sequence/sequence.ts';
import type { StateChange } from '../../model/records/trace.ts';
import type { Flight } from '../delivery/flight.ts';
import { canActOn } from '../delivery/message-faults.ts';
import type { Bindings } from './bindings.ts';

export interface Firing {
  readonly index: number;
  readonly step: Step;
  /** Whether the step has now fired as often as it should. */
  readonly isLast: boolean;
  /** Whether the sequence starts over after this. */
  readonly wraps: boolean;
}

export interface CursorListeners {
  /** Called for the steps that fire without a message. */
  readonly onFire: (firing: Firing) => void;
  /** Called between two episodes. No step is armed until it resolves. */
  readonly heal: () => Promise<void>;
}

/** Walks the steps of a sequence: one is armed at a time, and fires on its next matches. */
export class Cursor {
  /** How often each step has fired. */
  readonly fired: number[];
  /** By the last step of their episode. */
  readonly #passes = new Map<number, number>();
  /** By step. A member waits while its operation is matched, so each glob is compiled only once. */
  readonly #fileMatchers: readonly (((event: FileEvent) => boolean) | undefined)[];
  #index = 0;
  /** Of the armed step, since it was armed. */
  #firings = 0;
  #isHealing = false;
  #isStopped = false;
  #isPaused = false;
  #timer: NodeJS.Timeout | undefined;
  #isOverdue = false;
  #dueMs = 0;

  constructor(
    private readonly injection: Injection,
    private readonly bindings: Bindings,
    private readonly listeners: CursorListeners,
  ) {
    this.fired = injection.sequence.map(() => 0);
    this.#fileMatchers = injection.sequence.map(({ when }) =>
      when.kind === 'file' ? fileMatcher(when) : undefined,
    );
    bindings.noteLeader();
    this.#arm();
  }

  get armed(): Step | undefined {
    return this.#isStopped || this.#isPaused || this.#isHealing
      ? undefined
      : this.injection.sequence[this.#index];
  }

  get isPaused(): boolean {
    return this.#isPaused;
  }

  get isHealing(): boolean {
    return this.#isHealing && !this.#isStopped;
  }

  /** Whether the verdict can be `pass` only if the armed step fires again. */
  get isOwed(): boolean {
    const step = this.armed;
    return step !== undefined && !step.optional && (this.fired[this.#index] ?? 0) < step.times;
  }

  get isInRepeatedEpisode(): boolean {
    return repeatAround(this.injection.sequence, this.#index) > 1;
  }

  /** Whether no step will ever fire again. */
  get isOver(): boolean {
    return this.#isStopped || this.#index === this.fired.length;
  }

  /** The steps that may yet fire before the next healing. */
  get ahead(): Sequence {
    const { sequence, repeats } = this.injection;
    if (this.isOver) return [];
    return repeats ? sequence : sequence.slice(this.#index, spanAround(sequence, this.#index).last + 1);
  }

  /** Whether the armed step is about to fire for the first time, with nothing to wait for. */
  get isDue(): boolean {
    const when = this.armed?.when;
    return when?.kind === 'after' && when.ms === 0 && !this.#isOverdue && this.#firings === 0;
  }

  /** Whether the armed step waits for its time to come. */
  get isTiming(): boolean {
    return this.armed?.when.kind === 'after' && !this.#isOverdue;
  }

  /** How long the armed step has yet to wait, if it waits for its time. */
  get dueInMs(): number | undefined {
    return this.isTiming ? this.#dueMs - performance.now() : undefined;
  }

  /** How often the episode of a step has run to its end, or was given up. */
  passesAround(step: number): number {
    return this.#passes.get(spanAround(this.injection.sequence, step).last) ?? 0;
  }

  matchMessage(at: TriggerPoint, flight: Flight): Firing | undefined {
    const { when, inject = [] } = this.armed ?? {};
    const matches =
      when?.kind === 'message' &&
      (when.at === at || (this.injection.ignoresRoles && when.at === withOtherRole(at))) &&
      matchesContent(when, flight.message) &&
      this.bindings.names(when.from, flight.from) &&
      this.bindings.names(when.to, flight.to) &&
      inject.every((fault) => canActOn(fault, when, flight));
    if (!matches) return undefined;
    if (when.as !== undefined) this.bindings.bind(when.as, at.endsWith('-send') ? flight.from : flight.to);
    return this.#fire();
  }

  matchRequest(at: RequestPoint, { node, method, path }: Request): Firing | undefined {
    const when = this.armed?.when;
    const matches =
      when?.kind === 'request' &&
      when.at === at &&
      this.bindings.names(when.node, node) &&
      (when.method ?? method) === method &&
      path.startsWith(when.path ?? '');
    return matches ? this.#fire() : undefined;
  }

  matchFile(event: FileEvent): Firing | undefined {
    const when = this.armed?.when;
    if (when?.kind !== 'file' || !this.bindings.names(when.node, event.node)) return undefined;
    if (!this.#fileMatchers[this.#index]?.(event)) return undefined;
    if (when.as !== undefined) this.bindings.bind(when.as, event.node);
    return this.#fire();
  }

  noteStateChange(change: StateChange): void {
    const { node } = change;
    this.bindings.noteLeader();
    const when = this.armed?.when;
    if (this.#isOverdue) {
      this.#fireAlone();
    } else if (when?.kind === 'event' && isEventOf(when, change) && this.bindings.names(when.node, node)) {
      if (when.as !== undefined) this.bindings.bind(when.as, node);
      this.#fireAlone();
    }
  }

  /** Arms no step until then. The time of an `after` counts from then too. */
  pause(until: Promise<unknown>): void {
    this.#isPaused = true;
    clearTimeout(this.#timer);
    void until.then(() => {
      this.#isPaused = false;
      this.#arm();
    });
  }

  /** Gives up on the armed step if it is optional, and arms the next. Returns whether it did. */
  skipOptional(): boolean {
    if (!this.armed?.optional) return false;
    this.#leave(this.#index);
    this.#arm();
    return true;
  }

  /** Gives up on the rest of the armed step's episode, or of this pass through it. Returns whether anything follows. */
  skipEpisode(): boolean {
    if (!this.armed) return false;
    this.#leave(spanAround(this.injection.sequence, this.#index).last);
    this.#arm();
    return !this.isOver;
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  #fire(): Firing | undefined {
    const step = this.armed;
    // Under `up` the cursor starts before the first election, and a fault on a role must wait for that.
    if (!step || step.inject.flatMap(referencesOf).some((node) => this.bindings.isPending(node))) {
      return undefined;
    }
    const index = this.#index;
    this.fired[index] = (this.fired[index] ?? 0) + 1;
    const isLast = ++this.#firings === step.times;
    if (isLast) this.#leave(index);
    const wraps = this.injection.repeats === true && this.#index === this.fired.length;
    if (wraps) this.#index = 0;
    this.#arm();
    return { index, step, isLast, wraps };
  }

  /** Moves on to what follows a step: the next one, or the first of its episode again. */
  #leave(index: number): void {
    const { sequence } = this.injection;
    const step = sequence[index];
    [this.#index, this.#firings] = [index + 1, 0];
    if (!step || !endsEpisode(step)) return;
    const passes = this.passesAround(index) + 1;
    this.#passes.set(index, passes);
    if (passes % (step.repeat ?? 1) > 0) this.#index = spanAround(sequence, index).first;
    this.#isHealing = true;
    void this.listeners.heal().then(() => {
      this.#isHealing = false;
      this.bindings.beginEpisode();
      this.#arm();
    });
  }

  #fireAlone(): void {
    const firing = this.#fire();
    if (firing) this.listeners.onFire(firing);
  }

  #arm(): void {
    this.#isOverdue = false;
    clearTimeout(this.#timer);
    const when = this.armed?.when;
    if (when?.kind !== 'after') return;
    this.#dueMs = performance.now() + when.ms;
    this.#timer = setTimeout(() => {
      this.#isOverdue = true;
      this.#fireAlone();
    }, when.ms);
  }
}

function withOtherRole(at: TriggerPoint): string {
  return at.includes('leader') ? at.replace('leader', 'follower') : at.replace('follower', 'leader');
}
