import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import type { Network } from '../delivery/network.ts';
import { episodesOf } from '../../model/sequence/episodes.ts';
import type { FileEvent } from '../../model/sequence/file.ts';
import { FIRST_INJECTION, isOpen } from '../../model/sequence/injection.ts';
import type { Injection, InjectionStatus, StepOutcome } from '../../model/sequence/injection.ts';
import type { Request, RequestPoint } from '../../model/sequence/request.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { StateChange } from '../../model/records/trace.ts';
import type { Interference } from '../transport/client-port.ts';
import type { Flight } from '../delivery/flight.ts';
import { FileWatch, type WatchFiles } from './file-watch.ts';
import { Injector, type InjectorParts, type Holdup } from './injector.ts';
import { both, type Wait } from '../delivery/lane.ts';
import { RecoveryWatch } from './recovery.ts';
import type { Pipe } from '../transport/pipe.ts';

/** How many finished injections `status` still shows. */
const MOST_REMEMBERED = 100;

const POLL_MS = 20;

/** An action that takes longer at the end of an episode is most likely waiting for its other faults to end. */
const LONGEST_ACTION_MS = 1000;

/** All sequences that run at once. Each has a cursor of its own, and the older ones see a message first. */
export class Injections {
  /** The sequence of a round, or of `up --faults`. */
  first: Injector | undefined;
  #all: Injector[] = [];
  /** Those that every message must be shown to. */
  #open: Injector[] = [];
  readonly #recovery: RecoveryWatch;
  /** Those that are between two episodes. */
  readonly #recovering = new Set<Injector>();
  readonly #files: FileWatch;
  #lastId = FIRST_INJECTION;

  constructor(
    private readonly parts: InjectorParts & { readonly watchFiles: WatchFiles },
    private readonly network: Network,
  ) {
    this.#recovery = new RecoveryWatch(parts.nodes, parts.roles);
    this.#files = new FileWatch(parts.watchFiles);
  }

  /** Whether a timer or a client operation is pending. */
  get isBusy(): boolean {
    return this.#open.some(({ isBusy }) => isBusy);
  }

  /** Oldest first. An empty sequence is none. */
  get statuses(): InjectionStatus[] {
    return this.#all.map(({ status }) => status).filter(({ steps }) => steps.length > 0);
  }

  get outcomes(): StepOutcome[] {
    return this.#all.flatMap(({ outcomes }) => outcomes);
  }

  begin(injection: Injection): void {
    this.first = this.#add(FIRST_INJECTION, injection);
  }

  /** Resolves once the steps that are due at once have taken hold. */
  async add(injection: Injection): Promise<InjectionStatus> {
    await this.watchFiles(injection.sequence);
    const injector = this.#add(++this.#lastId, injection);
    await injector.tookHold();
    return injector.status;
  }

  /** Heals one injection, or all: no step fires any more, all that waits goes on, and every fault is undone. */
  async heal(id?: number): Promise<void> {
    const chosen = this.#all.filter((injector) => injector.id === (id ?? injector.id));
    for (const injector of chosen) injector.end();
    await this.#undo(chosen, id === undefined);
    this.#tidy();
  }

  /** Lets no further step fire. */
  stop(): void {
    for (const { cursor } of this.#open) cursor.stop();
  }

  noteStateChange(change: StateChange): void {
    for (const { cursor } of this.#open) cursor.noteStateChange(change);
  }

  noteMessage(flight: Flight): void {
    this.#recovery.note(flight);
  }

  mayTouch(flight: Flight): boolean {
    return this.#open.some((injector) => injector.mayTouch(flight));
  }

  reach(
    when: 'before' | 'after',
    action: 'send' | 'receive',
    flight: Flight,
    pipe: Pipe,
  ): Holdup | undefined {
    let holdup: Holdup | undefined;
    for (const injector of this.#open) {
      const next = injector.reach(when, action, flight, pipe);
      if (!next?.until) continue;
      holdup = {
        until: both(holdup?.until, next.until),
        isOvertaken: next.isOvertaken && (holdup?.isOvertaken ?? true),
      };
    }
    return holdup;
  }

  reachClient(at: RequestPoint, request: Request): Interference | undefined {
    let all: Interference | undefined;
    for (const injector of this.#open) {
      const next = injector.reachClient(at, request);
      if (!next) continue;
      all = {
        ...next,
        faults: [...(all?.faults ?? []), ...next.faults],
        until: both(all?.until, next.until),
      };
      if (next.faults.some(({ fault }) => fault === 'drop')) break;
    }
    return all;
  }

  /** Resolves when the operation may go on. */
  async reachFile(event: FileEvent): Promise<void> {
    await this.#open.reduce<Wait>((wait, injector) => both(wait, injector.reachFile(event)), undefined);
    void this.watchFiles();
  }

  /** Resolves once the file layer reports what the open sequences may fire on, and what `next` may as it begins. */
  watchFiles(next: Sequence = []): Promise<void> {
    const ahead = this.#open.flatMap((each) => (this.#recovering.has(each) ? [] : each.cursor.ahead));
    return this.#files.follow([...ahead, ...(episodesOf(next)[0]?.steps ?? [])]).catch(this.parts.onError);
  }

  offer(flight: Flight, pipe: Pipe): Wait {
    let wait: Wait;
    for (const injector of this.#open) wait = both(wait, injector.offer(flight, pipe));
    return wait;
  }

  #add(id: number, injection: Injection): Injector {
    this.#tidy();
    const injector: Injector = new Injector(id, injection, this.parts, () =>
      this.#endEpisode(injector).catch(this.parts.onError),
    );
    this.#all.push(injector);
    this.#open.push(injector);
    void this.watchFiles();
    return injector;
  }

  async #undo(chosen: readonly Injector[], isAll: boolean): Promise<void> {
    const { network } = this;
    const delays = network.delays.size;
    const undone = Promise.all(chosen.map((injector) => injector.undo()));
    // After this turn of the event loop, no network delay that was ended can start another wait.
    await setImmediate();
    if (isAll || network.delays.size < delays) network.timers.hurry();
    await undone;
    // A message that was just let go may yet be dropped, and stall its connection.
    await setImmediate();
    // A sender that expects no replies would never notice a stalled connection.
    for (const { stalled } of isAll ? [...chosen, network] : chosen) {
      for (const connection of stalled) connection.reset();
      stalled.clear();
    }
  }

  /** Lets the faults run their time, undoes those that have none, and waits until the cluster works again. */
  async #endEpisode(injector: Injector): Promise<void> {
    const until = async (isMet: () => boolean): Promise<void> => {
      do await sleep(POLL_MS);
      while (injector.cursor.isHealing && !isMet());
    };
    this.#recovering.add(injector);
    await until(() => !injector.isTiming);
    const limitMs = performance.now() + LONGEST_ACTION_MS;
    if (injector.isActing) await until(() => !injector.isActing || performance.now() > limitMs);
    await this.#undo([injector], false);
    if (!injector.cursor.isOver) await until(this.#recovery.begin());
    this.#recovering.delete(injector);
    await this.watchFiles();
  }

  #tidy(): void {
    this.#open = this.#open.filter(({ status }) => isOpen(status));
    const forgotten = this.#all.filter((each) => !this.#open.includes(each)).slice(0, -MOST_REMEMBERED);
    this.#all = this.#all.filter((each) => !forgotten.includes(each));
  }
}
