/** The diagram with its controls and panels: filters, the story, the list of events and the details. */
import { count } from '../../../model/words.ts';
import type { Caption, Span, Story, Timeline } from '../data.ts';
import { elasticAxis, evenAxis } from './diagram/axis.ts';
import { detailsOf } from './panels/details.ts';
import { Diagram } from './diagram/diagram.ts';
import type { Picture } from './diagram/drawing.ts';
import { button, checkbox, element, fill, section } from './dom.ts';
import { eventList } from './panels/event-list.ts';
import { filterBar } from './panels/filter-bar.ts';
import { clock, timeOf, type Item } from './item.ts';
import { legend } from './panels/legend.ts';
import type { ArrowsInView } from './diagram/paint-arrows.ts';
import { CAPTION_COLOURS } from './diagram/paint-story.ts';

/** The list is slow to build, so it waits until the view has come to rest. */
const LIST_DELAY_MS = 300;

export class DiagramView {
  readonly #status = element('output');
  readonly #captions = element('ol', { className: 'story' });
  readonly #events = element('div', { className: 'events' });
  readonly #details = element('aside', { ariaLabel: 'Details', hidden: true });
  readonly #diagram: Diagram;
  #isElastic = true;
  #listTimer: number | undefined;

  constructor(
    private readonly timeline: Timeline,
    private story: Story,
  ) {
    this.#diagram = new Diagram(
      { timeline, ...this.#viewOfStory() },
      {
        onClick: (item) => this.#select(item),
        onDrawn: (span, traffic) => this.#onDrawn(span, traffic),
      },
    );
    this.#openStory();
  }

  render(): HTMLElement[] {
    const [diagram, { timeline }] = [this.#diagram, this];
    const zoomBar = element(
      'div',
      { className: 'bar' },
      button('+', () => diagram.zoomBy(2), 'Zoom in'),
      button('−', () => diagram.zoomBy(0.5), 'Zoom out'),
      this.story.captions.some(isEvidence) && button('Evidence', () => diagram.focus(this.story.focus)),
      button('Whole run', () => diagram.focus(timeline)),
      checkbox('stretch busy moments', this.#isElastic, (isOn) => {
        this.#isElastic = isOn;
        this.#diagram.change(this.#viewOfStory());
      }),
      this.#status,
    );
    return [
      zoomBar,
      filterBar(timeline, (shown) => diagram.change({ timeline: shown })),
      diagram.element,
      legend(),
      section('What happened', this.#captions),
      section('In view', this.#events),
      this.#details,
    ];
  }

  tell(story: Story): void {
    this.story = story;
    this.#diagram.change(this.#viewOfStory());
    this.#openStory();
  }

  #openStory(): void {
    const { captions, focus } = this.story;
    const items = captions.map((caption, index) => {
      const number = button(`${index + 1}`, () => this.#choose(caption), `Show ${index + 1}`);
      number.style.background = CAPTION_COLOURS[caption.kind];
      const parts = [number, element('time', {}, clock(caption.ms)), element('span', {}, caption.text)];
      return element('li', { className: caption.kind }, ...parts);
    });
    fill(this.#captions, items);
    this.#diagram.focus(focus);
  }

  /** What the filters have no part in. */
  #viewOfStory(): Omit<Picture, 'timeline'> {
    const { captions } = this.story;
    const axis = this.#isElastic ? elasticAxis(this.timeline, captions) : evenAxis(this.timeline);
    const evidence = new Set(captions.filter(isEvidence).map((caption) => this.#subjectOf(caption)));
    const inStory = new Set(captions.map((caption) => this.#subjectOf(caption)));
    return { axis, captions, inStory, evidence };
  }

  #subjectOf(caption: Caption): Item {
    return this.timeline.arrows[caption.arrow ?? -1] ?? this.timeline.calls[caption.call ?? -1] ?? caption;
  }

  #choose(item: Item): void {
    this.#diagram.reveal(timeOf(item));
    this.#diagram.element.scrollIntoView({ block: 'nearest' });
    this.#select(item);
  }

  #select(item: Item | undefined): void {
    const subject = item && 'kind' in item ? this.#subjectOf(item) : item;
    this.#diagram.select(subject);
    this.#details.hidden = !subject;
    if (!subject) return;
    const close = (): void => this.#select(undefined);
    fill(this.#details, detailsOf(subject, close));
  }

  #onDrawn(span: Span, traffic: ArrowsInView): void {
    const hint = traffic.isDense ? ', shown as shading: zoom in for arrows' : '';
    const times = `${clock(Math.max(0, span.fromMs))} to ${clock(Math.min(this.timeline.toMs, span.toMs))}`;
    this.#status.value = `${times}: ${count(traffic.count, 'message')}${hint}`;
    clearTimeout(this.#listTimer);
    this.#listTimer = window.setTimeout(() => {
      const choose = (item: Item): void => this.#choose(item);
      fill(this.#events, eventList(this.#diagram.shown, span, choose));
    }, LIST_DELAY_MS);
  }
}

function isEvidence({ kind }: Caption): boolean {
  return kind === 'evidence';
}
