import { extname } from 'node:path';
import { c, cpp } from './c.ts';
import { go } from './go.ts';
import { java } from './java.ts';
import type { Language } from './language.ts';
import { rust } from './rust.ts';

const LANGUAGES = [go, c, cpp, java, rust];

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(({ extensions }) => extensions.includes(extname(path).toLowerCase()));
}
