import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    // The cluster tests mostly wait on timers. More at once would starve two cores, and hold elections that no test asked for.
    maxWorkers: 4,
    // Projects start in the order of their names, so the short unit tests fill the gaps at the end.
    projects: [
      {
        test: {
          name: 'cluster',
          include: ['test/cluster/**/*.test.ts', 'examples/**/*.test.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      // These files share their workers, since loading the source anew for each costs a fifth of their time.
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 120_000, isolate: false } },
    ],
  },
});
