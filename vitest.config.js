import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000, maxWorkers: 3 } },
      {
        test: {
          name: 'cluster',
          include: ['test/cluster/**/*.test.ts', 'examples/**/*.test.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          // These mostly wait on timers. More at once would starve two cores, and hold elections that no test asked for.
          maxWorkers: 4,
          // Real elections are random. A test that needed its second try is marked as retried in the report.
          retry: 1,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
