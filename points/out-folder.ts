import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { attempt, EnvironmentError, InputError, messageOf } from '../model/errors.ts';
import { replySchema, type Reply } from './llm/endpoint.ts';

const CACHE = 'cache';
const CACHE_VERSION = 1;

const entrySchema = z.object({ version: z.literal(CACHE_VERSION), reply: replySchema });

/** The proposals, and a file for each reply so far. A file is whole or absent, even after `kill -9`. */
export class OutFolder {
  constructor(readonly path: string) {
    try {
      mkdirSync(join(path, CACHE), { recursive: true });
    } catch (error) {
      throw new InputError(`--out: cannot make ${path}: ${messageOf(error)}`);
    }
  }

  /** `request` is all that the reply depends on. A damaged entry counts as none, and is asked for again. */
  recall(request: object): Reply | undefined {
    const path = join(this.path, entryName(request));
    return attempt(() => entrySchema.parse(JSON.parse(readFileSync(path, 'utf8'))).reply);
  }

  remember(request: object, reply: Reply): void {
    this.write(entryName(request), `${JSON.stringify({ version: CACHE_VERSION, reply })}\n`);
  }

  /** Returns the file's path. With nothing to write, removes what an earlier run left under that name. */
  write(name: string, content: string | Buffer): string | undefined {
    const path = join(this.path, name);
    const draft = `${path}.${process.pid}.tmp`;
    try {
      if (content.length === 0) return void rmSync(path, { force: true });
      writeFileSync(draft, content);
      renameSync(draft, path);
      return path;
    } catch (error) {
      throw new EnvironmentError(`cannot write ${path}: ${messageOf(error)}`);
    }
  }
}

function entryName(request: object): string {
  return join(CACHE, `${createHash('sha256').update(JSON.stringify(request)).digest('hex')}.json`);
}
