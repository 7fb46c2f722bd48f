import { statfsSync } from 'node:fs';

/** How the C library and SQLite report a full disk. */
const DISK_FULL = /no space left on device|disk quota exceeded|database or disk is full/i;

const LEAST_FREE_BYTES = 1024 * 1024;

/** Notices a full disk, on which a failure is no finding. Docker's disk cannot be measured, so members' logs count too. */
export class DiskWatch {
  problem: string | undefined;

  constructor(private readonly folder: string) {}

  onOutput(member: string, line: string): void {
    if (DISK_FULL.test(line)) this.problem ??= `${member} ran out of disk space: ${line}`;
  }

  /** To be called before the members' data is removed. */
  measure(): void {
    const { bfree, blocks, bsize } = statfsSync(this.folder);
    // Some file systems report no size at all.
    if (blocks > 0 && bfree * bsize < LEAST_FREE_BYTES) {
      this.problem ??= `the disk of ${this.folder} is full`;
    }
  }
}
