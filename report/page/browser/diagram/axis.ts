import { scaleLinear } from 'd3-scale';
import type { ScaleLinear } from 'd3-scale';
import type { Beat, Timeline } from '../../data.ts';

/** The extra room before each moment of the story: as much as 64 ms get. */
const BEAT_ROOM = 4;

/** From a time to its place along the whole diagram, between 0 and 1. */
export type Axis = ScaleLinear<number, number>;

export function evenAxis({ fromMs, toMs }: Timeline): Axis {
  return scaleLinear([fromMs, Math.max(toMs, fromMs + 1)], [0, 1]);
}

/**
 * A cluster waits for hundreds of milliseconds and then decides everything in one, which an even axis shows as a
 * single line. Here the room between two notable moments grows only with the cube root of the time between them.
 */
export function elasticAxis(timeline: Timeline, beats: readonly Beat[]): Axis {
  const { arrows, calls, spells } = timeline;
  const told = new Set(beats.map(({ ms }) => ms));
  const moments = new Set([...evenAxis(timeline).domain(), ...told]);
  for (const { record, isRoutine } of arrows) {
    if (!isRoutine) moments.add(record.ms).add(record.deliveredMs ?? record.ms);
  }
  for (const { fromMs, toMs } of [...calls, ...spells]) moments.add(fromMs).add(toMs);

  const times = Float64Array.from(moments).sort();
  let length = 0;
  const places = times.map((ms, index) => {
    const before = times[index - 1];
    return before === undefined ? 0 : (length += Math.cbrt(ms - before) + (told.has(ms) ? BEAT_ROOM : 0));
  });
  return scaleLinear(
    times,
    places.map((place) => place / length),
  );
}
