import { defineConfig } from 'vitest/config';

// Generous, since they are there to end a hang and not to measure.
const patience = { testTimeout: 60_000, hookTimeout: 120_000, expect: { poll: { timeout: 30_000, interval: 20 } } };

/** A file in test/ runs on both engines, unless its name says `.postgres`, `.embedded` or `.once`. */
const on = (name: string, engine: string, include: string, exclude: string[] = []) => ({
  test: { ...patience, name, include: [include], exclude, provide: { engine } },
});

export default defineConfig({
  test: {
    globalSetup: 'test/support/global-setup.ts',
    maxWorkers: 2,
    projects: [
      { test: { ...patience, name: 'unit', include: ['{apps,packages}/*/src/**/*.test.ts'] } },
      on('postgres', 'postgres', 'test/**/*.test.ts', ['**/*.{embedded,once}.test.ts']),
      on('embedded', 'embedded', 'test/**/*.test.ts', ['**/*.{postgres,once}.test.ts']),
      on('once', 'either', 'test/**/*.once.test.ts'),
    ],
  },
});
