/** Our proxy, which decodes, matches and traces, beside relays that do none of that. bench/README.md has the method. */
import { parseArgs } from 'node:util';
import { sum } from 'd3-array';
import { Log, type Exchange, type Peers, type Shape } from '../support/etcd-peers.ts';
import { mean, median, printRow, quantile, rotated } from '../support/figures.ts';
import { startOurProxy } from '../support/our-proxy.ts';
import { cpuMs, Workbench } from '../support/processes.ts';
import { startContenders, type Contender } from './contenders.ts';

const { values: flags } = parseArgs({
  options: { turns: { type: 'string', default: '15' }, only: { type: 'string', default: '' } },
});
const TURNS = Number(flags.turns);
if (!Number.isInteger(TURNS) || TURNS < 1) throw new Error('--turns: expected a whole number above 0');

/** They let the compilers settle, and are not counted. */
const WARM_UP_TURNS = 3;
const SNAPSHOT_MEGABYTES = 100;

interface Entrant extends Contender {
  readonly roundTrip: (exchange: Exchange) => Promise<void>;
  messages: number;
}

/** One contender's part in one turn. */
interface Heat {
  /** Of each round trip, or of the one transfer. */
  readonly timesMs: readonly number[];
  /** Of each of its processes. */
  readonly cpuMs: readonly number[];
}

/** Makes one turn's load, and returns what gives it to a contender and times it. */
type Load = () => (entrant: Entrant) => Promise<number[]>;

interface Figure {
  readonly name: string;
  readonly of: (heat: Heat) => number;
}

function exchanges(log: Log, count: number, shape: Shape): Load {
  return () => {
    const all = Array.from({ length: count }, () => log.next(shape));
    return async (entrant) => {
      const timesMs: number[] = [];
      for (const exchange of all) {
        const began = performance.now();
        await entrant.roundTrip(exchange);
        timesMs.push(performance.now() - began);
      }
      entrant.messages += 2 * count * shape.appendsAtOnce;
      return timesMs;
    };
  };
}

function snapshot(peers: Peers): Load {
  return () => async (entrant) => {
    const began = performance.now();
    await peers.sendSnapshot(SNAPSHOT_MEGABYTES * 1e6, Infinity, entrant.route);
    entrant.messages++;
    return [performance.now() - began];
  };
}

/** Returns each entrant's heats. Nobody starts until the one before has finished all its work. */
async function race(entrants: readonly Entrant[], load: Load, turns: number): Promise<Heat[][]> {
  const heats = new Map(entrants.map((entrant) => [entrant, [] as Heat[]]));
  for (let turn = 0; turn < WARM_UP_TURNS + turns; turn++) {
    const run = load();
    for (const entrant of rotated(entrants, turn)) {
      const before = entrant.pids.map(cpuMs);
      const timesMs = await run(entrant);
      await entrant.traced?.(entrant.messages);
      const spent = entrant.pids.map((pid, place) => cpuMs(pid) - (before[place] ?? 0));
      if (turn >= WARM_UP_TURNS) heats.get(entrant)?.push({ timesMs, cpuMs: spent });
    }
  }
  return [...heats.values()];
}

/** Prints the median over the turns of each figure, and of our figure over that one in the same turn. */
function report(
  title: string,
  entrants: readonly Entrant[],
  heats: Heat[][],
  figures: readonly Figure[],
): void {
  const [ours = []] = heats;
  console.log(`\n${title}`);
  printRow('', ...entrants.map(({ name }) => name));
  for (const { name, of } of figures) {
    const cells = heats.map((theirs) => {
      const figure = median(theirs.map(of));
      const ratio = median(theirs.map((heat, turn) => of(ours[turn] ?? heat) / of(heat)));
      if (!(figure > 0)) return '-';
      return `${figure.toFixed(figure < 100 ? 1 : 0)}${theirs === ours ? '' : ` (${ratio.toFixed(2)})`}`;
    });
    printRow(`  ${name}`, ...cells);
  }
}

function cpuFigures(unit: string, each: number): Figure[] {
  return [
    { name: `CPU ${unit}`, of: ({ cpuMs: all }) => sum(all) * each },
    { name: '  without the command', of: ({ cpuMs: [first = 0] }) => first * each },
  ];
}

function rate(name: string, amount: number): Figure {
  return { name, of: ({ timesMs }) => amount / (sum(timesMs) / 1000) };
}

await Workbench.with(async (bench) => {
  const ours = await startOurProxy(bench);
  const { peers } = ours;
  const entrants: Entrant[] = [];
  for (const contender of startContenders(bench, ours)) {
    entrants.push({ ...contender, roundTrip: await peers.connect(contender.route), messages: 0 });
  }
  const compare = async (title: string, load: Load, turns: number, figures: Figure[]): Promise<void> => {
    if (!title.includes(flags.only)) return;
    report(title, entrants, await race(entrants, load, Math.ceil(turns)), figures);
  };
  const log = new Log();

  console.log('In brackets: our figure over that one.');
  const single = exchanges(log, 4000, { appendsAtOnce: 1, entryBytes: 100 });
  await compare('An append of 100 bytes and its reply', single, TURNS, [
    { name: 'round trip, median µs', of: ({ timesMs }) => median(timesMs) * 1000 },
    { name: 'round trip, mean µs', of: ({ timesMs }) => mean(timesMs) * 1000 },
    { name: 'round trip, 99% µs', of: ({ timesMs }) => quantile(timesMs, 0.99) * 1000 },
    ...cpuFigures('µs a message', 1000 / 8000),
  ]);
  const bursts = exchanges(log, 500, { appendsAtOnce: 20, entryBytes: 100 });
  await compare('Twenty at once', bursts, TURNS / 3, [
    rate('1,000 messages a second', 20),
    ...cpuFigures('µs a message', 1000 / 20_000),
  ]);
  const large = exchanges(log, 400, { appendsAtOnce: 1, entryBytes: 100_000 });
  await compare('Appends of 100 kB', large, TURNS / 3, [
    rate('MB a second', 40),
    ...cpuFigures('ms a GB', 1000 / 40),
  ]);
  await compare('A snapshot', snapshot(peers), TURNS / 3, [
    rate('MB a second', SNAPSHOT_MEGABYTES),
    ...cpuFigures('ms a GB', 1000 / SNAPSHOT_MEGABYTES),
  ]);
});
