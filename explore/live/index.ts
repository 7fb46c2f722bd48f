/** Exploration of a running router. It is done by a process of its own, whose priority can be lowered for good. */
import { fork } from 'node:child_process';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Logger } from 'pino';
import { exitOf, requireProgram } from '../../runtime/host/programs.ts';
import { EnvironmentError, InputError } from '../../model/errors.ts';
import type { PrefixRules } from '../oracle/rules.ts';
import type { ExplorationResult } from '../result.ts';
import type { ExplorerMessage, ExplorerEvent, LiveRouterOptions, ExplorerRequest } from './messages.ts';
import { restorePriority } from './priority.ts';

const EXPLORER_SCRIPT = fileURLToPath(new URL('explorer.js', import.meta.url));

interface Listeners {
  readonly onEvent?: (event: ExplorerEvent) => void;
  readonly logger?: Logger;
  readonly signal?: AbortSignal;
}

/** Whether the options name a running router. Those that make sense for no other are refused without one. */
export function isLive(options: LiveRouterOptions): boolean {
  const { router, birdSocket, out, checkpoint, watchMs, priority } = options;
  if (router !== undefined && birdSocket !== undefined) {
    throw new InputError('--router and --bird-socket each name a router; give one of them');
  }
  if (out !== undefined && router === undefined) {
    throw new InputError('--out picks a run for --router, which is missing');
  }
  if (router !== undefined || birdSocket !== undefined) return true;
  if (checkpoint === 'fork' || watchMs !== undefined || priority !== undefined) {
    throw new InputError(
      '--checkpoint fork, --watch and --priority need a running router: --router or --bird-socket',
    );
  }
  return false;
}

/** Resolves to the latest result, once all that was started has ended. */
export async function exploreLive(
  options: Omit<ExplorerRequest, 'rules'> & Listeners,
  rules: PrefixRules,
): Promise<ExplorationResult> {
  const { onEvent, logger, signal, ...request } = options;
  signal?.throwIfAborted();
  const explorer = fork(EXPLORER_SCRIPT, {
    // The kernel ends it when we die, even in the middle of a long computation.
    execPath: requireProgram('setpriv'),
    execArgv: ['--pdeathsig', 'KILL', process.execPath],
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
    detached: true,
  });
  const outcome: { result?: ExplorationResult; failure?: Error } = {};
  explorer.on('message', (message: ExplorerMessage) => {
    if (message.kind === 'warning') return logger?.warn(message.text);
    if (message.kind === 'failure') {
      outcome.failure = new (message.isBadInput ? InputError : EnvironmentError)(message.text);
      return;
    }
    if (message.kind === 'exploration') outcome.result = message;
    onEvent?.(message);
  });
  explorer.send({ ...request, rules } satisfies ExplorerRequest, () => undefined);

  // Killing it is always safe. The supervisor shares its stderr, so that stream ends only when the checkpoint is gone too.
  const kill = (): void => {
    if (explorer.kill('SIGKILL') && explorer.pid !== undefined) restorePriority(explorer.pid);
  };
  signal?.addEventListener('abort', kill);
  const [status, complaint] = await Promise.all([exitOf(explorer), explorer.stderr && text(explorer.stderr)]);
  signal?.removeEventListener('abort', kill);
  if (outcome.failure) throw outcome.failure;
  if (outcome.result && (status === 0 || signal?.aborted)) return outcome.result;
  signal?.throwIfAborted();
  throw new EnvironmentError(
    `the exploration stopped unexpectedly: ${complaint?.trim() || `exit status ${status}`}`,
  );
}
