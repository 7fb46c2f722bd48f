import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import type Docker from 'dockerode';
import { EnvironmentError } from '../../model/errors.ts';
import { KILLED, type Observer } from '../runtime.ts';
import { eachLine } from '../host/programs.ts';
import { CONFLICT, ENGINE_GONE, ignoreStatus, NOT_FOUND } from './engine/engine.ts';
import { demultiplex } from './engine/exec.ts';
import { INSTANCE_LABEL, type RunEngine } from './engine/run-engine.ts';

interface EngineEvent {
  readonly Action: string;
  readonly Actor: { readonly ID: string; readonly Attributes: Readonly<Record<string, string>> };
}

interface Watched {
  readonly id: string;
  readonly instance: string;
  /** The timestamp of the newest line of output so far. */
  newest: string;
  /** All that is still to be reported, in order. */
  reports: Promise<void>;
}

/** Follows the output and exits of a run's services. The engine's events show even a crash that a restart policy mends at once. */
export class Watcher {
  readonly #watched = new Map<string, Watched>();
  readonly #expectedKills = new Set<string>();
  readonly #expectedShutdowns = new Set<string>();
  #isStopping = false;

  private constructor(
    private readonly docker: Docker,
    private readonly events: Readable,
    private readonly observer: Observer,
  ) {
    createInterface({ input: events })
      .on('line', (line) => this.#onEvent(JSON.parse(line) as EngineEvent))
      .on('error', () => undefined);
    events.on('close', () => this.#isStopping || observer.onError(new EnvironmentError(ENGINE_GONE)));
  }

  static async start(engine: RunEngine, observer: Observer): Promise<Watcher> {
    const filters = { ...engine.owned(INSTANCE_LABEL).filters, event: ['start', 'die'] };
    return new Watcher(engine.docker, (await engine.docker.getEvents({ filters })) as Readable, observer);
  }

  /** Runs `end`, whose exit is no crash. It says whether it ended the container, which may just have ended by itself. */
  async expectExit(id: string, by: 'kill' | 'shut-down', end: () => Promise<boolean>): Promise<boolean> {
    const expected = by === 'kill' ? this.#expectedKills : this.#expectedShutdowns;
    expected.add(id);
    const hasEnded = await end();
    if (!hasEnded) expected.delete(id);
    return hasEnded;
  }

  /** Waits until all that a stopped container has printed has been reported. */
  async untilReported(id: string): Promise<void> {
    await this.#watched.get(id)?.reports;
  }

  /** Runs `remove`, whose kills are expected, and waits until all has been reported. */
  async stop(remove: () => Promise<void>): Promise<void> {
    this.#isStopping = true;
    try {
      await remove();
    } finally {
      this.events.destroy();
    }
    await Promise.all([...this.#watched.values()].map(({ reports }) => reports));
  }

  #onEvent({ Action, Actor: { ID: id, Attributes } }: EngineEvent): void {
    const watched = this.#watched.get(id) ?? {
      id,
      instance: Attributes[INSTANCE_LABEL] ?? '',
      newest: '',
      reports: Promise.resolve(),
    };
    this.#watched.set(id, watched);
    const exitCode = Number(Attributes.exitCode);
    if (Action === 'die' && this.#wasExpected(id, exitCode)) return;
    watched.reports = watched.reports
      .then(async () => {
        await this.#readOutput(watched, Action === 'start').catch(ignoreStatus(NOT_FOUND, CONFLICT));
        if (Action === 'die') this.observer.onExit(watched.instance, exitCode);
      })
      .catch((error: unknown) => this.observer.onError(error));
  }

  /** A process that had crashed just before we killed it has still crashed, but a shutdown may end in any status. */
  #wasExpected(id: string, exitCode: number): boolean {
    const wasKilled = this.#expectedKills.delete(id) || this.#isStopping;
    return this.#expectedShutdowns.delete(id) || (wasKilled && exitCode === KILLED);
  }

  /** Reports the lines that are newer than all so far; if `untilExit`, also those that are still to come. */
  async #readOutput(watched: Watched, untilExit: boolean): Promise<void> {
    const container = this.docker.getContainer(watched.id);
    const { Config, State } = await container.inspect();
    // A restart policy has been quicker than we were, and the read that its `start` event queued will get these lines.
    if (!untilExit && State.Running && !State.Restarting) return;
    const known = watched.newest;
    const since = known === '' ? 0 : Math.floor(Date.parse(known) / 1000);
    const stream = await container.logs({
      follow: true,
      stdout: true,
      stderr: true,
      timestamps: true,
      since,
    });
    await eachLine(Config.Tty ? [stream] : Object.values(demultiplex(this.docker, stream)), (line) => {
      const timestamp = line.slice(0, line.indexOf(' '));
      if (timestamp <= known) return;
      if (timestamp > watched.newest) watched.newest = timestamp;
      this.observer.onOutput(watched.instance, line.slice(timestamp.length + 1));
    });
  }
}
