/** The default search. Its episodes are walks from motif to motif, and some go on from a prefix that reached a rare state. */
import type { FaultDescriptor } from '../../faults/descriptor.ts';
import { modelOf, needsFileLayer } from '../../faults/index.ts';
import type { Random } from '../../model/random.ts';
import { episodesOf, joinEpisodes } from '../../model/sequence/episodes.ts';
import { faultsIn, isWithin, type Sequence, type Step } from '../../model/sequence/sequence.ts';
import { isWellFormed } from '../../sequences/well-formed.ts';
import { MIX_SIGN } from '../../workloads/names.ts';
import { effectsOf } from '../cause.ts';
import type { Flow } from '../coverage/traffic.ts';
import type { Generator } from '../generator.ts';
import type { Candidate, Outcome, Search } from '../search.ts';
import { Archive } from './archive.ts';
import { Aversion } from './aversion.ts';
import { Chooser, type Knowledge, type SteadyFlow } from './chooser.ts';
import { Habits } from './habits.ts';
import { situationAfter } from './situation.ts';
import { Walk } from './walk.ts';

export interface MotifOptions {
  readonly workloads: readonly string[];
  /** Those that can run at once in one round. */
  readonly mixable: readonly string[];
  /** Those that test something which runs out after seconds. */
  readonly timed: readonly string[];
  readonly hasClients: boolean;
}

const CHANCE_TO_GO_ON = 0.3;
const MOTIFS_IN_A_FRESH_WALK = [1, 5] as const;
const MOTIFS_AFTER_A_PREFIX = [1, 3] as const;

/** A round takes on episodes until it has this many steps, since its start and its verdict cost more than a few faults. */
const FULL_ROUND_STEPS = 28;

/** The first rounds are short, so that the number of jobs soon grows and a shallow defect soon shows. */
const FURTHER_STEPS_A_ROUND = 1;

/** On average. */
const STEPS_OF_AN_EPISODE = 5;

const CHANCE_OF_THE_FILE_LAYER = 0.3;

/** Where the fault model allows one. It has a single episode, so these take about half of the time. */
const CHANCE_OF_AN_UNFAIR_ROUND = 0.75;

const MOST_DRAWS = 30;

/** What every Raft sends, for when nothing better is known. */
const USUAL_TRAFFIC: readonly Flow[] = [
  { from: 'leader', message: 'append', perSecond: 200 },
  { from: 'follower', message: 'append-reply', perSecond: 200 },
];

interface Episode {
  readonly steps: Sequence;
  readonly motifs: readonly string[];
  /** The round that its prefix is from. */
  readonly parent?: number;
}

export class MotifSearch implements Search {
  readonly takesSurveys = true;
  readonly #random: Random;
  readonly #archive = new Archive();
  readonly #aversion = new Aversion();
  readonly #habits = new Habits();
  #traffic = USUAL_TRAFFIC;
  #hasSurveyed = false;
  #rounds = 0;

  constructor(
    private readonly generator: Generator,
    private readonly options: MotifOptions,
  ) {
    this.#random = generator.random;
  }

  propose(): Candidate {
    if (!this.#hasSurveyed) {
      this.#hasSurveyed = true;
      return { sequence: [], workload: this.options.workloads[0], operator: 'survey' };
    }
    const workload = this.#workload();
    // Motifs are about roles.
    const episodes = this.generator.space.lacksRoles ? [] : this.#episodes(workload);
    if (episodes.length === 0) return { sequence: this.generator.sequence(), workload, operator: 'fresh' };
    const parent = episodes.find((episode) => episode.parent !== undefined)?.parent;
    return {
      sequence: joinEpisodes(episodes.map(({ steps }) => ({ steps, repeat: 1 }))),
      workload,
      operator: parent === undefined ? 'fresh' : 'extend',
      parent,
      motifs: episodes.flatMap(({ motifs }) => motifs.map((motif) => ({ motif }))),
    };
  }

  learn({ workload = '', sequence, operator }: Candidate, outcome: Outcome): void {
    const { round, fired, states, isJudged, hasFailed, traffic } = outcome;
    const { space } = this.generator;
    this.#rounds++;
    if (operator === 'survey') this.#hasSurveyed = true;
    if (!isJudged) return;
    if (traffic?.some(({ message }) => /append|heartbeat/.test(message))) this.#traffic = traffic;
    this.#aversion.add(workload, effectsOf(sequence, space.descriptors), hasFailed);

    let index = 0;
    for (const { steps } of episodesOf(sequence)) {
      for (const [place, { when, times }] of steps.entries()) {
        const hasFired = (fired[index + place] ?? 0) >= times;
        // After a failure, the round may have been cut short.
        if (!hasFailed) this.#habits.noteWait(when, situationAfter(steps.slice(0, place), space), hasFired);
        if (!hasFired) break;
        const [reached = [], prefix] = [states[index + place], steps.slice(0, place + 1).map(withoutLinger)];
        this.#habits.noteStates(situationAfter(prefix, space), reached);
        this.#archive.add(reached, hasFailed ? undefined : { steps: prefix, round });
      }
      index += steps.length;
    }
  }

  #episodes(workload: string): Episode[] {
    const { space } = this.generator;
    const round = this.#roundFor(workload);
    const wanted = round.isFair ? Math.min(FURTHER_STEPS_A_ROUND * (this.#rounds + 1), FULL_ROUND_STEPS) : 1;
    const episodes: Episode[] = [];
    for (let draws = 0, left = wanted; draws < MOST_DRAWS && left > 0; draws++) {
      const episode = this.#episode({ ...round, isLast: left <= STEPS_OF_AN_EPISODE });
      const { steps } = episode;
      const effects = effectsOf(steps, space.descriptors);
      const fits = this.#isFair(steps) === round.isFair && (round.hasFileLayer || !needsFileLayer(steps));
      const isWelcome =
        effects.length > 0 && this.#random.chance(this.#aversion.welcomeOf(workload, effects));
      if (!fits || !isWelcome || !isWellFormed(steps, space)) continue;
      episodes.push(episode);
      // Healing brings no removed member back.
      left = faultsIn(steps).some(({ kind }) => kind === 'remove-member') ? 0 : left - steps.length;
    }
    return episodes;
  }

  #roundFor(workload: string): Omit<Knowledge, 'isLast'> {
    const { generator, options } = this;
    const drawable = [...new Set(generator.triggers().flatMap((when) => generator.kindsAt(when)))];
    /** Whether to have a round for the faults that pass this test. */
    const isFor = (chance: number, test: (descriptor: FaultDescriptor) => unknown): boolean => {
      const chosen = drawable.filter((kind) => test(generator.descriptorOf(kind))).length;
      return chosen > 0 && (chosen === drawable.length || this.#random.chance(chance));
    };
    return {
      traffic: this.#flows,
      habits: this.#habits,
      hasClients: options.hasClients,
      hasTimers: workload.split(MIX_SIGN).some((name) => options.timed.includes(name)),
      hasFileLayer: isFor(CHANCE_OF_THE_FILE_LAYER, ({ needsFileLayer }) => needsFileLayer),
      isFair: !isFor(CHANCE_OF_AN_UNFAIR_ROUND, ({ model }) => model === 'forged' || model === 'damage'),
    };
  }

  #episode(known: Knowledge): Episode {
    const random = this.#random;
    const prefix = random.chance(CHANCE_TO_GO_ON) ? this.#archive.select(random) : undefined;
    const walk = new Walk(new Chooser(this.generator, known), prefix?.steps);
    const [least, most] = prefix ? MOTIFS_AFTER_A_PREFIX : MOTIFS_IN_A_FRESH_WALK;
    const { steps, motifs } = walk.run(random.integer(least, most), prefix?.state);
    return { steps, motifs, parent: prefix?.round };
  }

  #isFair(steps: Sequence): boolean {
    const { transport, descriptors } = this.generator.space;
    return steps.every(({ when, inject }) =>
      inject.every((fault) => isWithin(modelOf(fault, when, transport, descriptors), 'protocol')),
    );
  }

  /** Workloads that run at once put all their oracles to work on one set of faults. */
  #workload(): string {
    const { workloads, mixable } = this.options;
    const draw = (names: readonly string[]): string => {
      const name = this.#random.pick(names);
      return this.#random.chance(this.#aversion.welcomeOf(name)) ? name : draw(names);
    };
    const first = draw(workloads);
    if (!mixable.includes(first)) return first;
    // A system's first workload is its most general, and the likeliest to see a broken log.
    const [general = first] = mixable;
    const mix = [first, this.#random.chance(this.#aversion.welcomeOf(general)) ? general : draw(mixable)];
    return mixable.filter((name) => mix.includes(name)).join(MIX_SIGN);
  }

  get #flows(): readonly SteadyFlow[] {
    if (!this.generator.space.isBlind) return this.#traffic;
    return USUAL_TRAFFIC.map(({ from, perSecond }) => ({ from, perSecond, inOrder: true }));
  }
}

function withoutLinger(step: Step): Step {
  return { ...step, lingerMs: undefined };
}
