/** Which paths are the system's own source. A folder's path ends with a slash. */
import ignore, { type Ignore } from 'ignore';

const USUALLY_LEFT_OUT = {
  test: [
    'test/ tests/ testdata/ testing/ testutil/ testutils/ unittest/ bench/ benches/ examples/ mocks/',
    '*_test.* *_tests.* *_unittest.* test_*.* tests.rs testing.go *Test.java *Tests.java',
  ],
  vendored: ['vendor/ third_party/ third-party/ thirdparty/ 3rdparty/ /deps/ /external/ node_modules/'],
  generated: ['/build/ /target/ generated/ generated-sources/', '*.pb.* *.pb-c.* *_generated.*'],
  hidden: ['.*'],
};

/** Patterns as in .gitignore. */
export interface PathPatterns {
  /** If there are any, a file must match one. */
  readonly only?: readonly string[];
  /** One that starts with `!` brings back what is usually left out. */
  readonly exclude?: readonly string[];
}

function matcherOf(patterns: readonly string[]): Ignore {
  // People type `./raft.go`, which .gitignore spells `/raft.go`.
  const rooted = patterns.map((pattern) => pattern.replace(/^(!?)\.\//, '$1/'));
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(rooted);
}

export class Selector {
  readonly #only: Ignore | undefined;
  readonly #excluded: Ignore;
  readonly #broughtBack: Ignore;
  /** Each applies within its folder. */
  readonly #rules = Object.entries(USUALLY_LEFT_OUT).map(([why, patterns]) => ({
    why,
    folder: '',
    matcher: matcherOf(patterns.flatMap((group) => group.split(' '))),
  }));

  constructor({ only = [], exclude = [] }: PathPatterns) {
    this.#only = only.length > 0 ? matcherOf(only) : undefined;
    this.#excluded = matcherOf(exclude);
    this.#broughtBack = matcherOf(exclude.flatMap((pattern) => /^!(.*)/.exec(pattern)?.[1] ?? []));
  }

  addGitignore(folder: string, text: string): void {
    this.#rules.push({ why: 'ignored by Git', folder, matcher: matcherOf(text.split('\n')) });
  }

  isAskedFor(file: string): boolean {
    return this.#only?.ignores(file) ?? true;
  }

  isBroughtBack(path: string): boolean {
    return this.#broughtBack.ignores(path);
  }

  whyLeftOut(path: string): string | undefined {
    if (this.#excluded.ignores(path)) return 'excluded';
    if (this.isBroughtBack(path)) return undefined;
    return this.#rules.find(
      ({ folder, matcher }) => path.startsWith(folder) && matcher.ignores(path.slice(folder.length)),
    )?.why;
  }
}
