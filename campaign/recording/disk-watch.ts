import { statfsSync } from 'node:fs';

/** The C library's words for it, and SQLite's. */
const COMPLAINT = /no space left on device|disk quota exceeded|database or disk is full/i;

const LEAST_FREE_BYTES = 1024 * 1024;

/** No member is to blame for what it does on a full disk. An engine's disk is out of our sight, so their own word counts too. */
export class DiskWatch {
  #complaint: string | undefined;

  constructor(private readonly folder: string) {}

  onOutput(member: string, line: string): void {
    if (COMPLAINT.test(line)) this.#complaint ??= `${member} ran out of disk space: ${line}`;
  }

  /** To be called before the members' data is removed. */
  measure(): void {
    const { bfree, blocks, bsize } = statfsSync(this.folder);
    // Some file systems report no size at all.
    if (blocks > 0 && bfree * bsize < LEAST_FREE_BYTES) {
      this.#complaint ??= `the disk of ${this.folder} is full`;
    }
  }

  get problem(): string | undefined {
    return this.#complaint;
  }
}
