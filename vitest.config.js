import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Deadlines for tests that hang. Limits that the product promises are asserted in the tests.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 50 } },
    // Most of the time goes on waiting for other processes, so even two cores can take two files.
    maxWorkers: 2,
    reporters: ["default", "./test/support/strict-reporter.ts"],
    projects: [
      {
        extends: true,
        test: {
          name: "product",
          include: ["test/**/*.test.ts"],
          exclude: ["test/package/**"],
          globalSetup: "test/support/global-setup.ts",
        },
      },
      {
        extends: true,
        test: { name: "package", include: ["test/package/*.test.ts"], testTimeout: 600_000 },
      },
    ],
  },
});
