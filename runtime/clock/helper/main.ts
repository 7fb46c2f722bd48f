/** Runs in the process namespace of a container, and sets its clocks: a line of JSON in for each call, and a line out. */
import { createInterface } from 'node:readline';
import { messageOf } from '../../../model/errors.ts';
import { withDescendants } from '../../host/process-table.ts';
import { checkClocksSettable, setClocks, type ClockCounts } from '../set-clocks.ts';

export interface ClockOrder {
  readonly shiftMs: number;
  readonly isPaused: boolean;
}

export type ClockAnswer = ClockCounts | { readonly problem: string };

function answer({ shiftMs, isPaused }: ClockOrder): ClockAnswer {
  try {
    checkClocksSettable();
    // This leaves out ourselves, and all else that the engine has started beside the service.
    return setClocks(withDescendants([1]), shiftMs, () => isPaused);
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(answer(JSON.parse(line) as ClockOrder)));
}
