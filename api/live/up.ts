import { quote } from 'shlex';
import { watchCluster, type Watch, type WatchResult } from '../../campaign/round/up.ts';
import { readYamlFile } from '../../compose/read-file.ts';
import { aborted } from '../../model/abort.ts';
import type { RunResult } from '../../report/events.ts';
import { LiveControl } from '../control/live-control.ts';
import { serve } from '../control/server.ts';
import type { ClusterOptions } from '../options.ts';
import { launch, prepare } from '../prepare.ts';

export interface UpOptions extends ClusterOptions {
  /** A sequence file. */
  readonly faults?: string;
  /** Until the signal aborts unless given. */
  readonly durationMs?: number;
  /** A port of 127.0.0.1 on which to serve the control API beside its Unix socket, or 0 for any. */
  readonly controlPort?: number;
  /** Puts the members' data on the file layer, for steps that are injected later. */
  readonly fileLayer?: boolean;
}

export type UpResult = RunResult & WatchResult;

/** Starts the cluster behind the proxy and traces it. Every trace record is an event, as is a broken rule of Raft. */
export function up(options: UpOptions): Promise<UpResult> {
  return keepUp(options, () => undefined);
}

/** The same, and hands over the controls once all services have started. */
export async function keepUp(
  options: UpOptions,
  onStarted: (control: LiveControl) => void,
): Promise<UpResult> {
  const { faults, durationMs, controlPort, fileLayer, onEvent } = options;
  const prepared = await prepare(options, faults === undefined ? undefined : readYamlFile(faults));
  const result = await launch(prepared, { purpose: 'up' }, async (harness, { path: out }) => {
    const { logger } = harness.options;
    for (const { service, port, address } of harness.published) {
      logger.info(`${service}:${port} is published on ${address}`);
    }
    logger.info(`tracing into ${out}${durationMs === undefined ? ' until Ctrl-C' : ''}`);
    logger.info(`the first message of each type is shown; for all: conan-proxy trace ${quote(out)} --follow`);
    let control: LiveControl;
    const watch: Watch = {
      sequence: prepared.sequence,
      durationMs,
      fileLayer,
      onTrace: (records) => records.forEach((record) => onEvent?.(record)),
      onFinding: (finding) => onEvent?.({ kind: 'finding', ...finding }),
      async onOpen(agent, ending, hasFileLayer) {
        control = new LiveControl(harness, agent, prepared, ending, hasFileLayer);
        const server = await serve(control, { out, scratch: harness.workspace.path(), port: controlPort });
        void aborted(ending).then(server.close);
        if (server.port !== undefined) {
          logger.info(`the control API is on 127.0.0.1:${server.port}, and its token in ${out}/control.json`);
        }
      },
      onStarted: () => onStarted(control),
    };
    return { ...(await watchCluster(harness, watch, out)), out };
  });
  onEvent?.({ kind: 'result', ...result });
  return result;
}
