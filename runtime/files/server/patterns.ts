/** Globs that suit the same file of any member in any run. */

/** A file's own name and its folder's say what it is for. Those further up say whose it is. */
const NAMES_KEPT = 2;

/** Counters, times and hashes; and the letters that `mkstemp` draws, which seldom look like a word. */
const VARYING = [/\d/, /^[a-f]{6,}$/i, /^(?=.*[a-z])(?=.+[A-Z].*[A-Z]|.+[A-Z]$)[a-zA-Z]{6}$/];

/** `names` lead from the root of the member's data folder, which itself is `target`. */
export function patternOf(names: readonly string[], node: string, target: string): string {
  const kept = names.length > 0 ? names.slice(-NAMES_KEPT) : target.split('/').slice(-1);
  return kept.map((name) => generalise(name, node)).join('/');
}

function generalise(name: string, node: string): string {
  const varies = (word: string): boolean => word === node || VARYING.some((form) => form.test(word));
  return name
    .replace(/[^\w.-]/g, '*')
    .replace(/[a-z\d]+/gi, (word) => (varies(word) ? '*' : word))
    .replace(/\*([-_.]*\*)+/g, '*');
}
