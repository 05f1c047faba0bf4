import { defineConfig } from "vitest/config";
import { withQuickSpreads } from "./scripts/quick-spreads.mjs";
import { SlowestFirst } from "./test/support/slowest-first.ts";

const project = (name, options) => ({ extends: true, test: { name, ...options } });

const CORE =
  "test/{apis,chaos,cli,client,cluster,daemon,engine,examples,fuzz,manual,modules,support}/**/*.test.ts";
/** These need no root either, but would take `npm test` past its five minutes. */
const LONG = [
  "test/{automation,dashboard,environments,formats,functions,opentofu,operations,runtimes,services}/*.test.ts",
  "test/cluster/{coordination,imported,ownership,pace,rollouts,sharing,variables}.test.ts",
  "test/cli/ansible/vault.test.ts",
  "test/manual/following.test.ts",
];
/** These replace modules, or the environment of their process. */
const ALTERING = ["test/engine/facts/*.test.ts", "test/modules/git.test.ts"];
/** Files share their workers, which spares loading the engine anew for each. */
const SHARING = { isolate: false, setupFiles: "test/support/shared-worker.ts" };
/** Most commands share their processes too: see test/support/residents.ts. */
const WITH_RESIDENTS = { ...SHARING, env: { TEND_TEST_RESIDENTS: "1" } };
const ON_HOSTS = {
  ...WITH_RESIDENTS,
  globalSetup: "test/hosts/support/global-setup.ts",
  testTimeout: 180_000,
  hookTimeout: 180_000,
};
/** These time the hosts, whose kernel and cores no other test may be using meanwhile. */
const HOST_DEADLINES = "test/hosts/**/deadlines.test.ts";

/** The product's own code is tested in the form that is shipped. */
const quickSpreads = {
  name: "quick-spreads",
  enforce: "pre",
  transform: (source, path) =>
    path.endsWith(".ts") && !path.startsWith(`${import.meta.dirname}/test/`)
      ? { code: withQuickSpreads(source), map: null }
      : undefined,
};

export default defineConfig({
  plugins: [quickSpreads],
  test: {
    // Deadlines for tests that hang. Limits that the product promises are asserted in the tests.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 50 } },
    // Most of the time goes on waiting for other processes, so even two cores can take two files.
    maxWorkers: 2,
    execArgv: ["--max-semi-space-size=64"],
    reporters: ["default", "./test/support/strict-reporter.ts"],
    sequence: { sequencer: SlowestFirst },
    globalSetup: "test/support/global-setup.ts",
    projects: [
      project("core", { ...SHARING, include: [CORE], exclude: [...ALTERING, ...LONG] }),
      project("altering", { include: ALTERING }),
      project("long", { ...WITH_RESIDENTS, include: LONG }),
      project("ansible", { ...SHARING, include: ["test/ansible/*.test.ts"], testTimeout: 300_000 }),
      // One file at a time, as these hold the cluster to its promised deadlines.
      project("faults", { ...SHARING, include: ["test/faults/*.test.ts"], maxWorkers: 1 }),
      project("hosts", {
        ...ON_HOSTS,
        include: ["test/hosts/**/*.test.ts"],
        exclude: [HOST_DEADLINES],
      }),
      project("host-deadlines", {
        ...ON_HOSTS,
        include: [HOST_DEADLINES],
        maxWorkers: 1,
        sequence: { groupOrder: 1 },
      }),
      project("package", { include: ["test/package/*.test.ts"], testTimeout: 600_000 }),
    ],
  },
});
