/** The space-time diagram: a canvas that zooms and pans along the time axis. */
import { select } from 'd3-selection';
import { zoom, zoomIdentity, type D3ZoomEvent, type ZoomTransform } from 'd3-zoom';
import type { Span, Timeline } from '../../data.ts';
import { element } from '../dom.ts';
import { Drawing, GUTTER, type Picture } from './drawing.ts';
import { clock, labelOf, placeOf, timeOf, type Item } from '../item.ts';
import { layOut, type DiagramLayout } from './layout.ts';
import { labelArrows, paintArrows, type ArrowsInView } from './paint-arrows.ts';
import { paintFaults, paintGutter, paintLane } from './paint-lanes.ts';
import { paintRuler } from './paint-ruler.ts';
import { paintStory } from './paint-story.ts';

const MOST_ZOOM = 1e7;
/** Beside what is asked for, as a share of its width. */
const CONTEXT = 0.04;
const SHORTEST_FOCUS_MS = 50;
const PAN_PIXELS = 100;
const LONGEST_TOOLTIP = 200;

export interface DiagramEvents {
  onClick(item: Item | undefined): void;
  onDrawn(span: Span, traffic: ArrowsInView): void;
}

export class Diagram {
  readonly #canvas = element('canvas', { tabIndex: 0, role: 'img', ariaLabel: 'Space-time diagram' });
  readonly #tooltip = element('div', { role: 'tooltip', hidden: true });
  readonly element = element('div', { className: 'diagram' }, this.#canvas, this.#tooltip);
  readonly #zoom = zoom<HTMLCanvasElement, unknown>().scaleExtent([1 / (1 + 2 * CONTEXT), MOST_ZOOM]);
  #picture: Picture;
  #layout: DiagramLayout;
  /** What is in view, as places on the axis. It outlives a change of width, which the zoom's own pixels do not. */
  #view: readonly [number, number] = [0, 1];
  #selected: Item | undefined;
  #drawing: Drawing | undefined;
  #isDrawDue = false;

  constructor(
    picture: Picture,
    private readonly events: DiagramEvents,
  ) {
    this.#picture = picture;
    this.#layout = layOut(picture);
    const canvas = this.#canvas;
    this.#zoom.clickDistance(4).on('zoom', ({ transform }: D3ZoomEvent<HTMLCanvasElement, unknown>) => {
      this.#onZoom(transform);
    });
    select(canvas).call(this.#zoom);
    canvas.onclick = ({ offsetX: x, offsetY: y }) => events.onClick(this.#drawing?.itemAt({ x, y }));
    // A click has whole pixels and a pointer event fractions, so at an edge they would find different items.
    canvas.onmousemove = (event) => this.#hover(event);
    canvas.onpointerleave = () => (this.#tooltip.hidden = true);
    canvas.onkeydown = (event) => this.#onKey(event);
    new ResizeObserver(() => this.#look(...this.#view)).observe(this.element);
  }

  get span(): Span {
    const [fromMs = 0, toMs = 0] = this.#view.map((place) => this.#picture.axis.invert(place));
    return { fromMs, toMs };
  }

  get shown(): Timeline {
    return this.#picture.timeline;
  }

  /** Keeps the same times in view. */
  change(changes: Partial<Picture>): void {
    const { fromMs, toMs } = this.span;
    const picture = (this.#picture = { ...this.#picture, ...changes });
    this.#layout = layOut(picture);
    this.#look(picture.axis(fromMs), picture.axis(toMs));
  }

  focus({ fromMs, toMs }: Span): void {
    const lackingMs = Math.max(0, SHORTEST_FOCUS_MS - (toMs - fromMs));
    const [first, last] = [this.#picture.axis(fromMs - lackingMs), this.#picture.axis(toMs)];
    this.#look(first - (last - first) * CONTEXT, last + (last - first) * CONTEXT);
  }

  select(item: Item | undefined): void {
    this.#selected = item;
    this.#look(...this.#view);
  }

  /** Pans to a time, if it is out of view. */
  reveal(ms: number): void {
    const [first, last] = this.#view;
    const place = this.#picture.axis(ms);
    const shift = place - (first + last) / 2;
    if (place < first || place > last) this.#look(first + shift, last + shift);
  }

  zoomBy(factor: number): void {
    this.#zoom.scaleBy(select(this.#canvas), factor);
  }

  get #plotWidth(): number {
    return Math.max(1, this.element.clientWidth - GUTTER);
  }

  /** To the zoom, the whole axis is as wide as the plot. */
  #look(first: number, last: number): void {
    const width = this.#plotWidth;
    this.#zoom.extent(spanning(GUTTER, GUTTER + width));
    this.#zoom.translateExtent(spanning(-CONTEXT * width, (1 + CONTEXT) * width));
    const transform = zoomIdentity.translate(GUTTER, 0).scale(1 / (last - first));
    this.#zoom.transform(select(this.#canvas), transform.translate(-first * width, 0));
  }

  #onZoom(transform: ZoomTransform): void {
    const width = this.#plotWidth;
    this.#view = [transform.invertX(GUTTER) / width, transform.invertX(GUTTER + width) / width];
    this.#tooltip.hidden = true;
    if (!this.#isDrawDue) requestAnimationFrame(() => this.#draw());
    this.#isDrawDue = true;
  }

  #draw(): void {
    this.#isDrawDue = false;
    const { lanes, height } = this.#layout;
    const [first, last] = this.#view;
    const scale = this.#plotWidth / (last - first);
    const viewport = { width: GUTTER + this.#plotWidth, height, scale, offset: GUTTER - first * scale };
    const context = cleared(this.#canvas, viewport.width, height);
    const drawing = (this.#drawing = new Drawing(context, viewport, this.#picture, this.#selected));

    paintRuler(drawing);
    for (const lane of lanes) paintFaults(drawing, lane);
    const traffic = paintArrows(drawing, this.#layout);
    for (const lane of lanes) paintLane(drawing, lane);
    paintStory(drawing, lanes);
    labelArrows(drawing, traffic.drawn);
    paintGutter(drawing, lanes);
    this.events.onDrawn(this.span, traffic);
  }

  #hover({ offsetX: x, offsetY: y, buttons }: MouseEvent): void {
    const item = buttons === 0 ? this.#drawing?.itemAt({ x, y }) : undefined;
    const tooltip = this.#tooltip;
    this.#canvas.style.cursor = item ? 'pointer' : '';
    tooltip.hidden = !item;
    if (!item) return;
    const text = `${clock(timeOf(item))}  ${placeOf(item)}  ${labelOf(item)}`;
    tooltip.textContent = text.slice(0, LONGEST_TOOLTIP);
    tooltip.style.left = `${Math.max(0, Math.min(x, this.element.clientWidth - tooltip.offsetWidth))}px`;
    tooltip.style.top = `${y + 18}px`;
  }

  #onKey(event: KeyboardEvent): void {
    const [first, last] = this.#view;
    const pan = (pixels: number): void =>
      this.#zoom.translateBy(select(this.#canvas), pixels * (last - first), 0);
    const action = new Map([
      ['+', () => this.zoomBy(2)],
      ['-', () => this.zoomBy(0.5)],
      ['ArrowLeft', () => pan(PAN_PIXELS)],
      ['ArrowRight', () => pan(-PAN_PIXELS)],
      ['Escape', () => this.events.onClick(undefined)],
    ]).get(event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

function spanning(left: number, right: number): [[number, number], [number, number]] {
  return [
    [left, 0],
    [right, 0],
  ];
}

function cleared(canvas: HTMLCanvasElement, cssWidth: number, cssHeight: number): CanvasRenderingContext2D {
  const [width, height] = [Math.round(cssWidth * devicePixelRatio), Math.round(cssHeight * devicePixelRatio)];
  // Setting the size allocates the pixels anew, even if it is the same.
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.style.height = `${cssHeight}px`;
  const context = canvas.getContext('2d');
  if (!context) throw new Error('this browser cannot draw on a canvas');
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, cssWidth, cssHeight);
  return context;
}
