import { LARGEST_STALLED_SHARE, type MachineReading } from '../../model/machine.ts';

/** The processors are kept this idle. With less, members miss their timers; with more, rounds are given away. */
const IDLE_SHARES = { least: 0.02, most: 0.08 };

/** A round may wait for long, and a machine that is this idle gets more before any has ended. */
const PLAINLY_IDLE_SHARE = 0.4;

/** Over less time, the idle share says more of what the rounds happened to be doing than of their number. */
const WINDOW_MS = { aJob: 500, most: 3000 };

/** Well under the share at which a missed deadline is `unknown`, or speed would cost such findings. */
const STALLED_SHARES = { toGrow: 0.3 * LARGEST_STALLED_SHARE, most: 0.6 * LARGEST_STALLED_SHARE };

const BACK_OFF_FACTOR = 0.75;
const CALM_FACTOR = 2 / 3;

/** Of the memory that was free at first. */
const MEMORY_RESERVE = 0.25;

/** Rounds mostly wait, but a cluster that hardly works at all must not be started without end. */
const MOST_JOBS_A_CORE = 8;

export interface RoundReport {
  readonly isUnknown: boolean;
  readonly machine?: MachineReading;
  /** The limit's `backOffs` when the round began. */
  readonly backOffs: number;
  /** How many other rounds are under way at its end. */
  readonly others: number;
}

/** How many rounds to run at once: as many as keep the machine nearly busy, and fewer once rounds suffer. */
export class JobLimit {
  jobs = 1;
  backOffs = 0;
  #windowStart: MachineReading | undefined;
  #mostFreeBytes = 0;
  readonly #lateRounds = new Set<object>();

  constructor(private most: number) {}

  /** Fewer than `jobs` while a cluster is slow to recover. Stalls come in bursts, and one would now cost a finding. */
  get allowed(): number {
    return this.#lateRounds.size > 0 ? Math.max(1, Math.floor(this.jobs * CALM_FACTOR)) : this.jobs;
  }

  /** Counts a round as slow to recover from `ms` on, until the function that it returns is called. */
  expectRecoveryIn(ms: number): () => void {
    const timer = setTimeout(() => this.#lateRounds.add(timer), ms);
    return () => {
      clearTimeout(timer);
      this.#lateRounds.delete(timer);
    };
  }

  /** For when the machine turns out to have room for no more than these. */
  capAt(most: number): void {
    this.most = most;
    this.#set(this.jobs);
  }

  note({ isUnknown, machine, backOffs, others }: RoundReport): void {
    const stalledShare = machine?.stalledShare ?? 0;
    if (isUnknown || stalledShare > STALLED_SHARES.most) {
      // The rounds that were under way together suffer together, and that is one reason to back off.
      if (backOffs < this.backOffs) return;
      this.backOffs++;
      this.#windowStart = machine;
      this.#set(Math.floor(this.jobs * (isUnknown ? BACK_OFF_FACTOR : 1 - stalledShare)));
    } else if (machine && others + 1 >= this.jobs && stalledShare < STALLED_SHARES.toGrow) {
      // With fewer rounds than are allowed, as while a finding is shrunk, an idle machine says nothing.
      this.#fit(machine);
    }
  }

  /** A reading from a round that is under way. `running` counts those whose cluster has shown what it costs. */
  noteEarly(machine: MachineReading, running: number): void {
    if (running >= this.allowed && machine.stalledShare < STALLED_SHARES.toGrow) {
      this.#fit(machine, PLAINLY_IDLE_SHARE);
    }
  }

  #fit(machine: MachineReading, leastIdleShare = 0): void {
    const { cores, cpuMs, idleMs, freeBytes, freeBytesBefore } = machine;
    this.#mostFreeBytes = Math.max(this.#mostFreeBytes, freeBytesBefore);
    const start = (this.#windowStart ??= machine);
    if (cpuMs - start.cpuMs < Math.min(WINDOW_MS.aJob * this.jobs, WINDOW_MS.most) * cores) return;
    const idleShare = (idleMs - start.idleMs) / (cpuMs - start.cpuMs);
    if (idleShare < leastIdleShare) return;
    this.#windowStart = machine;

    const roomFor = (idleShare - IDLE_SHARES.most) / (1 - idleShare);
    // It at most triples, since what a job costs is known only roughly.
    const forCpu =
      idleShare < IDLE_SHARES.least ? -1 : Math.max(0, Math.ceil(this.jobs * Math.min(roomFor, 2)));
    const bytesAJob = Math.max(this.#mostFreeBytes - freeBytes, 1) / this.jobs;
    const forMemory = Math.floor((freeBytes - this.#mostFreeBytes * MEMORY_RESERVE) / bytesAJob);
    this.#set(Math.min(this.jobs + Math.min(forCpu, forMemory), MOST_JOBS_A_CORE * cores));
  }

  #set(jobs: number): void {
    this.jobs = Math.max(1, Math.min(jobs, this.most));
  }
}
