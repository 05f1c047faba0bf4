import { defineConfig } from "vitest/config";

const project = (name, options) => ({ extends: true, test: { name, ...options } });

export default defineConfig({
  test: {
    // Deadlines for tests that hang. Limits that the product promises are asserted in the tests.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 50 } },
    // Most of the time goes on waiting for other processes, so even two cores can take two files.
    maxWorkers: 2,
    reporters: ["default", "./test/support/strict-reporter.ts"],
    globalSetup: "test/support/global-setup.ts",
    projects: [
      project("product", {
        include: ["test/**/*.test.ts"],
        exclude: ["test/{ansible,faults,hosts,package}/**"],
      }),
      project("ansible", { include: ["test/ansible/*.test.ts"], testTimeout: 300_000 }),
      // One file at a time, as these hold the cluster to its promised deadlines.
      project("faults", { include: ["test/faults/*.test.ts"], maxWorkers: 1 }),
      project("hosts", {
        include: ["test/hosts/**/*.test.ts"],
        globalSetup: "test/hosts/support/global-setup.ts",
        testTimeout: 180_000,
        hookTimeout: 180_000,
      }),
      project("package", { include: ["test/package/*.test.ts"], testTimeout: 600_000 }),
    ],
  },
});
