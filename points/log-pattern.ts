/** Stands in a format for a value that is known only at run time. */
export const ANY_TEXT = '\0';

/** Less fixed text than this would match lines of all sorts. */
const FEWEST_CHARACTERS = 8;
/** Each gap multiplies the time that a failing match can take. */
const MOST_PIECES = 3;

const LINE_BREAK = /\\[nr]|%n|\n/;

/** All that may not be printed as it is written. Taking too much for a gap only makes the pattern wider. */
const GAP = new RegExp(
  [
    /%%|%[-+#.,*$'(<\d[\] ]*\w*/, // printf's verbs
    /\{[^{}]*\}|[{}]/, // those of Rust, SLF4J and fmt
    /\\(?:u\{\w+\}|[xuU][\da-fA-F]+|\d+|.)?/, // escapes
    /["<>&$\p{Cc}\x80-\xff]/u, // what JSON loggers escape, Compose interpolates, or may not be UTF-8
  ]
    .map(({ source }) => source)
    .join('|'),
  'u',
);

function longest(pieces: readonly string[]): string[] {
  const kept = pieces.toSorted((a, b) => b.length - a.length).slice(0, MOST_PIECES);
  return pieces.filter((piece) => kept.includes(piece)).slice(0, MOST_PIECES);
}

/** A regular expression for the line that a format prints. Of several lines, it takes the one with the most fixed text. */
export function patternOf(format: string): string | undefined {
  const [pieces = []] = format
    .replaceAll('\\\\', ANY_TEXT)
    .split(LINE_BREAK)
    .map((line) =>
      longest(
        line
          .split(GAP)
          .map((piece) => piece.trim())
          .filter((piece) => /\p{L}/u.test(piece)),
      ),
    )
    .sort((a, b) => b.join('').length - a.join('').length);
  if (pieces.join('').length < FEWEST_CHARACTERS) return undefined;
  return pieces.map((piece) => piece.replace(/[.*+?^()|[\]]/g, '\\$&')).join('.*');
}
