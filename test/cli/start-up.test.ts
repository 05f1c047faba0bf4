import { createRequire } from "node:module";
import net from "node:net";
import { join } from "node:path";
import { expect, test } from "vitest";
import { launch, TEND, TEND_ENVIRONMENT } from "../support/cli.ts";
import { temporaryFolder } from "../support/temporary.ts";

const require = createRequire(import.meta.url);
const { deferringBuiltIns, spareAddressPattern } = require("../../cli/built-ins.cjs");

test.each([
  ["get nodes", false],
  ["run web", false],
  ["exec --all -- true", false],
  ["run cronjob/backup", true],
])("whether tend %s sets up the schema library: %s", async (words, isSetUp) => {
  const probe = 'process.on("exit", () => console.log("__zod_globalConfig" in globalThis));';
  const folder = temporaryFolder({ "probe.cjs": probe });
  const args = ["--require", join(folder, "probe.cjs"), TEND, ...words.split(" ")];
  const env = { ...TEND_ENVIRONMENT };
  const { stdout, stderr } = await launch(process.execPath, args, { env }).ended;
  expect(stderr).toContain("no cluster is configured");
  expect(stdout).toBe(`${isSetUp}\n`);
});

test("a deferred module is loaded at its first use, and has all of the real one", () => {
  const loaded = [];
  const zlib = deferringBuiltIns((name) => loaded.push(name) && require(name))("node:zlib");
  expect(loaded).toEqual([]);
  expect({ ...zlib }).toEqual({ ...require("node:zlib") });
  expect(loaded).toEqual(["node:zlib"]);
});

test.each(["10.0.0.5", "::1", "::ffff:10.0.0.5", "fe80::1%eth0", "web", "web:80", "", undefined])(
  "%j is the sort of address that Node takes it for",
  (text) => {
    const spared = { ...net };
    spareAddressPattern(spared);
    expect([spared.isIP(text), spared.isIPv6(text)]).toEqual([net.isIP(text), net.isIPv6(text)]);
  },
);
