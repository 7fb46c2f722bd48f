/** Paints the messages, in as much detail as there is room for. */
import { between, distanceToLine, GUTTER } from './frame.ts';
import type { Frame, Point } from './frame.ts';
import { labelOf } from './item.ts';
import { BAND_HEIGHT } from './layout.ts';
import type { Lane, PlacedArrow } from './layout.ts';
import { colourOf, COLOURS, familyOf } from './palette.ts';

/** Beyond this many in view, traffic becomes shading, and only what was faulted or is evidence stays an arrow. */
export const MOST_ARROWS = 1200;
const MOST_FAULTED_ARROWS = 200;
const MOST_LABELS = 250;

const COLUMN_WIDTH = 3;
const HEAD_LENGTH = 8;
const CROSS_REACH = 4;
/** How far a message that never arrived is drawn. */
const LOST_SHARE = 0.6;
const LABEL_SHARES = [0.5, 0.25, 0.75, 0.2, 0.8, 0.35, 0.65, 0.15, 0.85, 0.42, 0.58];

/** Returns those that were drawn one by one, the most telling last. */
export function paintArrows(
  frame: Frame,
  inView: readonly PlacedArrow[],
  lanes: readonly Lane[],
): PlacedArrow[] {
  const isDense = inView.length > MOST_ARROWS;
  if (isDense) paintShading(frame, inView, lanes);
  const drawn = (isDense ? standingOut(frame, inView) : [...inView]).sort(
    (one, other) => weightOf(frame, one) - weightOf(frame, other),
  );
  for (const arrow of drawn) paintArrow(frame, arrow);
  return drawn;
}

export function labelArrows(frame: Frame, drawn: readonly PlacedArrow[]): void {
  const isFew = drawn.length < MOST_LABELS / 10;
  const telling = drawn.filter((arrow) => isFew || !arrow.item.isRoutine || isStressed(frame, arrow));
  const labelled =
    telling.length > MOST_LABELS ? telling.filter((arrow) => isStressed(frame, arrow)) : telling;
  for (const arrow of labelled.toReversed()) {
    const [from, to] = endsOf(frame, arrow);
    const angle = Math.atan((to.y - from.y) / (to.x - from.x || Number.EPSILON));
    const lettering = { colour: inkOf(frame, arrow), size: 11, angle, isBold: weightOf(frame, arrow) >= 3 };
    LABEL_SHARES.some((share) => frame.writeIfFree(labelOf(arrow.item), between(from, to, share), lettering));
  }
}

function isStressed({ emphasis }: Frame, { item }: PlacedArrow): boolean {
  return item === emphasis.selected || emphasis.evidence.has(item);
}

function weightOf(frame: Frame, arrow: PlacedArrow): number {
  const { isRoutine, record } = arrow.item;
  return isStressed(frame, arrow) ? 4 : (isRoutine ? 0 : 2) + (record.faults ? 1 : 0);
}

function inkOf({ emphasis }: Frame, { item }: PlacedArrow): string {
  if (emphasis.evidence.has(item)) return COLOURS.evidence;
  return item.record.faults ? COLOURS.fault : colourOf(familyOf(item.record.message));
}

/** Of too many faulted ones, an even sample. */
function standingOut(frame: Frame, inView: readonly PlacedArrow[]): PlacedArrow[] {
  const faulted = inView.filter(({ item }) => item.record.faults);
  const stride = Math.ceil(faulted.length / MOST_FAULTED_ARROWS);
  const sample = faulted.filter((_, index) => index % stride === 0);
  return [...new Set([...sample, ...inView.filter((arrow) => isStressed(frame, arrow))])];
}

/** The more messages cross the gap between two lanes in a column, the darker it is. */
function paintShading(frame: Frame, inView: readonly PlacedArrow[], lanes: readonly Lane[]): void {
  const columns = Math.ceil(frame.viewport.width / COLUMN_WIDTH);
  const counts = new Uint32Array(columns * lanes.length);
  for (const { from, to, start } of inView) {
    const column = Math.floor(frame.x(start) / COLUMN_WIDTH);
    if (column * COLUMN_WIDTH < GUTTER || column >= columns) continue;
    for (let gap = Math.min(from.index, to.index); gap < Math.max(from.index, to.index); gap++) {
      counts[gap * columns + column] = (counts[gap * columns + column] ?? 0) + 1;
    }
  }
  const most = counts.reduce((one, other) => Math.max(one, other), 1);
  const { context } = frame;
  context.fillStyle = colourOf('append');
  counts.forEach((count, cell) => {
    const gap = Math.floor(cell / columns);
    const [above, below] = [lanes[gap], lanes[gap + 1]];
    if (count === 0 || !above || !below) return;
    context.globalAlpha = 0.05 + 0.4 * Math.sqrt(count / most);
    context.fillRect((cell % columns) * COLUMN_WIDTH, above.bottom, COLUMN_WIDTH, below.top - above.bottom);
  });
  context.globalAlpha = 1;
}

function endsOf(frame: Frame, { item, from, to, start, end }: PlacedArrow): [Point, Point] {
  const isDownward = from.index < to.index;
  const tail = { x: frame.x(start), y: from.bandTop + (isDownward ? BAND_HEIGHT : 0) };
  const head = { x: frame.x(end), y: to.bandTop + (isDownward ? 0 : BAND_HEIGHT) };
  return [tail, item.record.deliveredMs === undefined ? between(tail, head, LOST_SHARE) : head];
}

function paintArrow(frame: Frame, arrow: PlacedArrow): void {
  const { item } = arrow;
  const { context } = frame;
  const [tail, head] = endsOf(frame, arrow);
  const [ink, weight] = [inkOf(frame, arrow), weightOf(frame, arrow)];
  if (item === frame.emphasis.selected) frame.line(tail, head, COLOURS.selection, 8);
  context.globalAlpha = weight < 2 ? 0.28 : 1;
  frame.line(...inSight(frame, tail, head), ink, weight >= 3 ? 2 : 1, item.record.faults ? [6, 3] : []);
  if (item.record.deliveredMs === undefined) {
    context.globalAlpha = item.record.faults ? 1 : context.globalAlpha;
    paintCross(frame, head, ink);
  } else {
    paintHead(context, tail, head, ink);
  }
  context.globalAlpha = 1;
  frame.target(item, (point) => distanceToLine(point, tail, head) + (item.isRoutine ? 2 : 0));
}

/** Zoomed in, a held message is millions of pixels long, and the browser would work out every dash. */
function inSight({ viewport }: Frame, tail: Point, head: Point): [Point, Point] {
  const shareAt = (x: number): number => (x - tail.x) / (head.x - tail.x);
  return [
    tail.x < 0 ? between(tail, head, shareAt(0)) : tail,
    head.x > viewport.width ? between(tail, head, shareAt(viewport.width)) : head,
  ];
}

function paintHead(context: CanvasRenderingContext2D, tail: Point, head: Point, ink: string): void {
  const angle = Math.atan2(head.y - tail.y, head.x - tail.x);
  context.fillStyle = ink;
  context.beginPath();
  context.moveTo(head.x, head.y);
  for (const side of [angle - 0.4, angle + 0.4]) {
    context.lineTo(head.x - HEAD_LENGTH * Math.cos(side), head.y - HEAD_LENGTH * Math.sin(side));
  }
  context.fill();
}

function paintCross(frame: Frame, { x, y }: Point, ink: string): void {
  for (const reach of [CROSS_REACH, -CROSS_REACH]) {
    frame.line({ x: x - CROSS_REACH, y: y - reach }, { x: x + CROSS_REACH, y: y + reach }, ink, 2);
  }
}
