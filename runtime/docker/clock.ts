/** Clocks on Docker, through the engine's API alone, so that they work on a remote engine too. */
import { createInterface } from 'node:readline';
import type Docker from 'dockerode';
import { EnvironmentError } from '../../model/errors.ts';
import type { ClockAnswer, ClockOrder } from '../clock/helper/main.ts';
import type { ClockCounts, ClockSetter } from '../clock/set-clocks.ts';
import { evaluating } from '../host/programs.ts';
import { CONFLICT, ignoreStatus, NOT_FOUND } from './engine/engine.ts';
import { hasEnded, startIn } from './engine/exec.ts';
import type { RunEngine } from './engine/run-engine.ts';

const HELPER_SCRIPT = new URL('../clock/helper/bundle.mjs', import.meta.url);

/** The second is for a member that does not run as root. */
const CAPABILITIES = { CapDrop: ['ALL'], CapAdd: ['SYS_PTRACE', 'DAC_OVERRIDE'] };

const NO_PROCESSES: ClockCounts = { shifted: 0, waiting: 0 };

interface Helper {
  /** Nothing once the helper has ended. */
  ask(order: ClockOrder): Promise<ClockCounts | undefined>;
  remove(): Promise<void>;
}

/** A helper ends with the process namespace that it joined, so each start of the instance gets a new one. */
export class DockerClockSetter implements ClockSetter {
  #helper: Helper | undefined;

  constructor(
    private readonly engine: RunEngine,
    private readonly inspect: () => Promise<Docker.ContainerInspectInfo>,
  ) {}

  async set(shiftMs: number, isPaused: boolean): Promise<ClockCounts> {
    const counts = await this.#helper?.ask({ shiftMs, isPaused });
    if (counts) return counts;
    await this.close();
    // A start that has had no helper has no shift to undo, and a pause must not wait for a helper.
    if (shiftMs === 0 || isPaused) return NO_PROCESSES;
    this.#helper = await this.#join();
    return (await this.#helper?.ask({ shiftMs, isPaused })) ?? NO_PROCESSES;
  }

  async close(): Promise<void> {
    await this.#helper?.remove();
    this.#helper = undefined;
  }

  /** Nothing if the instance is down, or goes down meanwhile. */
  async #join(): Promise<Helper | undefined> {
    const before = await this.#running();
    if (!before) return undefined;
    if (before.HostConfig.PidMode) throw new EnvironmentError('it has no process namespace of its own');
    return startHelper(this.engine, { PidMode: `container:${before.Id}` }).catch(async (error: unknown) => {
      if (!(await hasEnded(this.engine.docker.getContainer(before.Id), before.State.StartedAt))) throw error;
      return undefined;
    });
  }

  async #running(): Promise<Docker.ContainerInspectInfo | undefined> {
    // A relaunch may remove the container at any moment.
    const info = await this.inspect().catch(ignoreStatus(NOT_FOUND));
    return info?.State.Running && !info.State.Restarting ? info : undefined;
  }
}

/** Throws what keeps the engine's machine from shifting a clock. */
export async function checkEngineClocks(engine: RunEngine): Promise<void> {
  await (await startHelper(engine, {})).remove();
}

/** Resolves once the helper has answered. */
async function startHelper(engine: RunEngine, placement: Docker.HostConfig): Promise<Helper> {
  const [container] = await engine.createTool(['sleep', 'infinity'], { ...CAPABILITIES, ...placement });
  const remove = (): Promise<void> =>
    container.remove({ force: true }).catch(ignoreStatus(NOT_FOUND, CONFLICT));
  try {
    await container.start();
    const { stdin, stdout } = await startIn(engine.docker, container.id, [
      'node',
      ...evaluating(HELPER_SCRIPT, {}),
    ]);
    const lines = createInterface({ input: stdout });
    const answers = lines[Symbol.asyncIterator]();
    // The engine may leave the output of a command open, if that dies together with its container.
    const close = (): void => {
      lines.close();
      stdin.destroy();
    };
    container.wait().then(close, close);
    const helper: Helper = {
      async ask(order) {
        stdin.write(`${JSON.stringify(order)}\n`);
        const line = await answers.next();
        return line.done ? undefined : countsIn(line.value);
      },
      remove,
    };
    if (await helper.ask({ shiftMs: 0, isPaused: false })) return helper;
    throw new EnvironmentError('the program that shifts clocks ended at once');
  } catch (error) {
    await remove();
    throw error;
  }
}

function countsIn(line: string): ClockCounts {
  // Where the engine could not start the helper, its complaint comes in place of an answer.
  const answer = line.startsWith('{') ? (JSON.parse(line) as ClockAnswer) : { problem: line };
  if ('problem' in answer) throw new EnvironmentError(answer.problem);
  return answer;
}
