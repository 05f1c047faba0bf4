import { chmodSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Baseline, Mend } from "../../engine/beacons/findings.ts";
import { probe } from "../../engine/beacons/probe.ts";
import { witnessFor } from "../../engine/beacons/witness.ts";
import { MODULES } from "../../modules/index.ts";
import { problemsOf } from "../cli/reference/support.ts";
import { jobOf, layerOf, taskBookOf, yamlMap, type Files } from "./support/job.ts";
import { treeOf, workbench } from "./support/workbench.ts";

/** In a spec, `@` is the host's folder. */
function host(start: Files = {}) {
  const bench = workbench(start);
  const { root, stateFolder } = bench;
  const mends: Mend[] = [];
  let baseline: Baseline | undefined;
  const witness = witnessFor({
    willMend: async (paths) => paths,
    hasMended: (more) => mends.push(...more),
  });
  const look = async (spec: string, variables = "{}") => {
    const job = {
      ...jobOf(taskBookOf("{}"), root, { variables: [layerOf("v", variables)] }),
      spec: yamlMap(spec.replaceAll("@", root)),
      timeoutMs: spec.includes("sleep") ? 50 : 20_000,
      baseline,
      mends: mends.splice(0),
      onStart() {},
    };
    const signal = new AbortController().signal;
    const sighting = await probe(job, { modules: MODULES, stateFolder }, { signal });
    if (sighting.kind === "watched") baseline = sighting.baseline ?? baseline;
    return JSON.parse(JSON.stringify(sighting).replaceAll(root, "@"));
  };
  const repair = (...steps: string[]) =>
    bench.apply(`steps: [${steps.join()}]`.replaceAll("@", root), { witness });
  return { ...bench, look, repair };
}

test.each([
  ["check: {file: {path: /a, content: a}}", "must only read"],
  ["check: {reboot: {}}", "must only read"],
  ["check: {http: {url: 'http://a/', method: POST}}", "must only read"],
  ["check: {http: {url: 'http://a/', method: '{{ m }}'}}", "must only read"],
  ["check: {command: {run: a, creates: /a}}", "must only read"],
  ["check: {steps: [command: a]}", "must only read"],
  ["check: {service: {name: a, action: restart}}", '"action"'],
  ["check: {command: a, when: b}", 'a check has no field "when"'],
  ["check: {dsik: /}", 'there is no module "dsik"'],
  ["check: {watch: /a, command: b}", '"command"'],
  ["check: {}", "no module"],
  ["check: {command: a}, when: 'a >'", ""],
  ["check: {command: a}, watch: /a", "both"],
  ["check: {command: a}, every: 1ms", "too short"],
  ["watch: etc/a", "absolute path"],
  ["watch: /a, repeat: true", "a watch never fails"],
  ["every: 1s", "nothing to check"],
])("check refuses %s", async (fields, message) => {
  const spec = `{target: {all: true}, event: a, ${fields}}`;
  const manifest = `{apiVersion: v1alpha, kind: Beacon, metadata: {name: a}, spec: ${spec}}`;
  expect(await problemsOf(manifest)).toEqual([expect.stringContaining(message)]);
});

describe("a check", () => {
  test.each([
    ["check: {command: 'true'}", undefined],
    ["check: {command: 'false'}", "the command exited with status 1"],
    ["{check: {command: 'false'}, when: result.rc == 2}", undefined],
    [
      "{check: {command: 'echo {{ node.name }}'}, when: result.stdout == 'n1'}",
      "this holds: result.stdout == 'n1'",
    ],
    ["{check: {command: 'echo {{ facts.system }}'}, when: result.stdout != 'Linux'}", undefined],
    ["{check: {read: '@/none'}, when: result.content == 'a'}", expect.stringContaining("@/none")],
    ["{check: {command: sleep 60}, when: false}", expect.stringContaining("time limit")],
  ])("%s comes to %j", async (spec, reason) => {
    const sighting = await host().look(spec);
    expect([sighting.kind, sighting.reason]).toEqual(["checked", reason]);
  });

  test.each([
    "check: {command: 'echo {{ typo }}'}",
    "{check: {command: 'true'}, when: result.typo}",
  ])("%s is broken, and says where", async (spec) => {
    const problem = { message: expect.stringContaining("typo"), at: { line: 1 } };
    expect(await host().look(spec)).toMatchObject({ kind: "broken", problem });
  });

  test("has a bounded result, and writes nothing", async () => {
    const { look, folder } = host();
    const untouched = treeOf(folder);
    const sighting = await look("check: {shell: 'seq 100000; seq 100000 >&2; exit 4'}");
    expect(sighting.result).toMatchObject({
      rc: 4,
      stdout: expect.stringMatching(/^1\n2\n.*\.\.\.$/s),
    });
    expect(JSON.stringify(sighting).length).toBeLessThan(4000);
    expect(treeOf(folder)).toEqual(untouched);
  });

  test("hides the secrets that it reads, and those that runs have put on the host", async () => {
    const { look, repair } = host({ token: "hunter2-marker" });
    const computed = "computed: {token: {read: '{{ root }}/token', secret: true}}";
    const echo = await look("check: {shell: 'echo {{ token }}; false'}", computed);
    expect(echo).toMatchObject({
      reason: expect.stringContaining("[secret]"),
      result: { stdout: "[secret]" },
    });
    const hidden = await look("check: {shell: 'cat @/token; false', secret: true}");
    await repair("{read: '@/token', secret: true}");
    const found = await look("check: {shell: 'printf %990s; cat @/token; false'}");
    expect(JSON.stringify([echo, hidden, found])).not.toContain("hunt");
  });
});

describe("a watch", () => {
  const summaryOf = async (look, spec = "watch: '@/a'") => (await look(spec)).change?.summary;

  test("goes by content alone", async () => {
    const { look, write, path } = host({ a: "1" });
    expect(await summaryOf(look)).toBeUndefined();
    write("a", "1");
    chmodSync(path("a"), 0o600);
    expect(await look("watch: '@/a'")).toEqual({ kind: "watched", posts: ["@/a"] });
    write("a", "2");
    expect(await summaryOf(look)).toBe("@/a was modified");
    expect(await summaryOf(look, "watch: '@/other'")).toBeUndefined();
  });

  test("takes any name in a folder, follows no link there, and heeds when", async () => {
    const { look, write, path } = host({ "a/old": "" });
    const spec = "{watch: '@/a/', when: result.count > 1}";
    await look(spec);
    write("a/one", "");
    expect(await summaryOf(look, spec)).toBeUndefined();
    rmSync(path("a/old"));
    write("a/__proto__", "");
    mkdirSync(path("a/sub"));
    symlinkSync("..", path("a/sub/up"));
    const { change, posts } = await look(spec);
    expect(posts).toEqual(["@/a", "@/a/", "@/a/sub/"]);
    expect(change.result.changes.map((it) => `${it.change} ${it.path}`).sort()).toEqual([
      "created @/a/__proto__",
      "created @/a/sub",
      "created @/a/sub/up",
      "removed @/a/old",
    ]);
  });

  test("takes what a repair's resources wrote for no news, once", async () => {
    const { look, write, repair, read } = host({ a: "wrong\n" });
    await summaryOf(look);
    await repair("line: {path: '@/a', line: b}", "line: {path: '@/a', line: c}");
    expect([read("a"), await summaryOf(look)]).toEqual(["wrong\nb\nc\n", undefined]);
    write("a", "other");
    expect(await summaryOf(look)).toBeDefined();
    write("a", "wrong\nb\nc\n");
    expect(await summaryOf(look)).toBeDefined();
  });

  test.each([
    ["shell: echo b > @/a"],
    ["file: {path: '@/a', content: b}", "shell: echo c >> @/a"],
    ["shell: echo c >> @/a", "file: {path: '@/a', content: a}"],
  ])("takes what a repair's command wrote for news: %s, %s", async (...steps) => {
    const { look, repair } = host({ a: "a" });
    await summaryOf(look);
    await repair(...steps);
    expect(await summaryOf(look)).toBe("@/a was modified");
  });
});
