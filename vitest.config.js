import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    projects: [
      { test: { name: 'unit', include: ['test/unit/**/*.test.ts'], testTimeout: 60_000 } },
      {
        test: {
          name: 'cluster',
          include: ['test/cluster/**/*.test.ts', 'examples/**/*.test.ts'],
          testTimeout: 300_000,
          hookTimeout: 300_000,
          // Clusters that share the CPU hold elections that no test asked for.
          fileParallelism: false,
          // Real elections are random. A test that needed its second try is marked as retried in the report.
          retry: 1,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
