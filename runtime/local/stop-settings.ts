/** How a service asks to be stopped. */
import { constants } from 'node:os';
import { parseDuration } from '../../model/parsing/duration.ts';
import type { Service } from '../../compose/project.ts';

/** As under Docker, `SIGINT`, `int` and `2` are the same. Nothing if there is no such signal. */
export function stopSignalOf({ stop_signal: written = 'SIGTERM' }: Service): number | undefined {
  const name = `SIG${written.toUpperCase().replace(/^SIG/, '')}`;
  const signals: [string, number][] = Object.entries(constants.signals);
  return signals.find(([known, number]) => known === name || String(number) === written)?.[1];
}

export function gracePeriodMsOf({ stop_grace_period: written = '10s' }: Service): number {
  return parseDuration(written) ?? 0;
}
