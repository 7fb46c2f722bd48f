import type { Remote } from '../../agent/link.ts';
import type { AgentApi } from '../../agent/protocol.ts';
import type { FileActivity, FileEvent, FileMatch } from '../../model/sequence/file.ts';
import type { Sequence } from '../../model/sequence/sequence.ts';
import type { FileObserver, Testbed } from '../../runtime/runtime.ts';

/** Joins the file layer to the agent, for one run of a cluster. */
export class FileWatch implements FileObserver {
  readonly #matches = new Map<string, FileMatch>();
  #steps = 0;

  constructor(
    private readonly testbed: Testbed,
    private readonly agent: Remote<AgentApi>,
    private readonly ending: AbortSignal,
  ) {}

  /** All of a sequence's triggers are watched from its start, so that a step sees the very next operation once it is armed. */
  async add(sequence: Sequence): Promise<void> {
    for (const { when } of sequence) {
      if (when.kind === 'file') {
        this.#steps++;
        this.#matches.set(`${when.at} ${when.path}`, { at: when.at, path: when.path });
      }
    }
    await this.testbed.watchFiles([...this.#matches.values()]);
  }

  async reach(event: FileEvent): Promise<void> {
    // The agent's session may close while an operation waits, and that operation then goes on.
    if (!this.ending.aborted) await this.#ask(event).catch(() => undefined);
  }

  onActivity(activity: FileActivity): void {
    if (!this.ending.aborted) void this.agent.noteFileActivity.asEvent(activity);
  }

  /** Asking takes milliseconds, in which a member that copies a large file would miss its deadline after healing. */
  async #ask(event: FileEvent): Promise<void> {
    if ((await this.agent.reachFile(event)) === this.#steps) await this.testbed.watchFiles([]);
  }
}
