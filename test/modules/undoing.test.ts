// Revert, prune and drift, for the modules whose resources are more than one file.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import type { NodeReport } from "../../apis/report.ts";
import { Keeper } from "../../engine/drift/keeper.ts";
import { MODULES } from "../../modules/index.ts";
import type { Files } from "../engine/support/job.ts";
import { ROOT } from "../support/cli.ts";
import { tarOf } from "./archives.ts";
import { repository } from "./repository.ts";
import { hostWith, listen } from "./support.ts";

process.umask(0o022);

const FILES = {
  "one.tar": tarOf({ "bin/run": "755 1", f: "644 1", link: "-> f" }),
  "two.tar": tarOf({ "bin/run": "755 2", g: "644 2" }),
  "site/f": "1",
  "site/sub/g": "2",
  "modules/jsonKey.mjs": readFileSync(join(ROOT, "examples/own-module/modules/jsonKey.mjs")),
};
const JSON_FILE = '{\n  "kept": 1\n}\n';

async function setUp(start: Files = {}) {
  const host = hostWith(start);
  const asked: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    asked.push(url);
    response.end(url.slice(1));
  });
  const url = await listen(server);
  const download = (text: string) =>
    `download: {url: "${url}/${text}", path: @/f, checksum: ${digestOf(text)}}`;
  const specOf = (steps: string[]) =>
    `prune: steps\n${steps.length > 0 ? host.specOf(...steps) : "steps: []"}`;
  const run = async (name: string, ...steps: string[]) => {
    const report = await host.apply(specOf(steps), { files: FILES, run: name });
    expect(report.problem).toBeUndefined();
    return report;
  };
  return { ...host, asked, download, run };
}

type Host = Awaited<ReturnType<typeof setUp>>;

const said = ({ steps, orphans = [], problem }: NodeReport) =>
  [problem?.message, ...steps.map((it) => it.note), ...orphans.map((it) => it.reason)].join("\n");
const archive = (name: string) => `archive: {path: @/d, source: ${name}.tar}`;
const checkout = (more = "", url = repository().url) => `git: {path: @/d, url: ${url}, ${more}}`;

describe.each([
  ["revert", (host: Host) => host.revert("first")],
  ["prune", (host: Host) => host.run("second")],
])("%s", (_, undo) => {
  test.each<[string, Files, (host: Host) => string]>([
    ["a download", {}, (host) => host.download("new")],
    ["a download over a file", { f: "old" }, (host) => host.download("new")],
    ["an archive", {}, () => archive("one").replace("@/d", "@/a/b")],
    ["an archive among other files", { "d/bin/other": "o", "d/f": "1" }, () => archive("one")],
    ["a checkout", {}, () => checkout()],
    ["a tree", { "d/f": "old" }, () => "directory: {path: @/d, source: site}"],
    ["a purge", { "d/x/y": "y" }, () => "directory: {path: @/d, source: site, purge: true}"],
    ["modes", { "d/x/y": "y" }, () => "directory: {path: @/d, fileMode: 600, recursive: true}"],
    ["a user's own module", { j: JSON_FILE }, () => "jsonKey: {path: @/j, key: a, value: [1]}"],
  ])("takes back %s", async (_, start, stepFor) => {
    const host = await setUp(start);
    const [before, step] = [host.tree(), stepFor(host)];
    await host.run("first", step);
    expect(await host.run("again", step)).toMatchObject({ changed: 0 });
    expect(host.tree()).not.toEqual(before);
    expect(await host.drift()).toEqual([]);

    expect(await undo(host)).toMatchObject({ status: "succeeded" });
    expect([host.tree(), await host.drift()]).toEqual([before, []]);
  });

  test.each<[string, (host: Host) => string, string, RegExp]>([
    ["an edited download", (host) => host.download("new"), "f", /changed since/],
    ["an edited file of an archive", () => archive("one"), "d/f", /changed since/],
    ["a stranger among an archive's files", () => archive("one"), "d/bin/mine", /not empty/],
    ["a checkout with local changes", () => checkout(), "d/f", /local changes to f/],
    ["the same, despite force", () => checkout("force: true"), "d/f", /changed since/],
    ["a checkout with an ignored file", () => checkout(), "d/a.log", /does not track: a.log/],
  ])("leaves %s, and says why", async (_, stepFor, name, reason) => {
    const host = await setUp();
    await host.run("first", stepFor(host));
    host.write(name, "mine");
    expect(said(await undo(host))).toMatch(reason);
    expect(host.read(name)).toBe("mine");
  });

  test.each<[string, string, number, (host: Host) => string, RegExp]>([
    ["an archive that replaced a file", "d/f", 1, () => archive("one"), /were not kept: f/],
    [
      "a download that replaced a large one",
      "f",
      2 ** 24 + 1,
      (it) => it.download("1"),
      /too large/,
    ],
  ])("leaves %s, which it cannot put back", async (_, name, size, stepFor, reason) => {
    const host = await setUp({ [name]: Buffer.alloc(size) });
    await host.run("first", stepFor(host));
    expect(said(await undo(host))).toMatch(reason);
    expect(host.read(name)).toBe("1");
  });
});

test("a revert goes back to the earlier download and commit with no network", async () => {
  const { run, revert, download, read, asked, drift } = await setUp();
  const { url } = repository();
  await run("first", download("one"), checkout("ref: v1, depth: 1", url));
  await run("second", download("two"), checkout("ref: main, depth: 1", url));
  rmSync(join(url, ".git"), { recursive: true });
  expect(await revert("second")).toMatchObject({ status: "succeeded", changed: 2 });
  expect([read("f"), read("d/f"), asked, await drift()]).toEqual([
    "one",
    "1",
    ["/one", "/two"],
    [],
  ]);
});

test("an archive that takes over from another is whole after the prune, and after a revert", async () => {
  const { run, revert, tree } = await setUp();
  await run("first", archive("one"));
  await run("second", archive("two"));
  const second = { bin: "755/", "bin/run": "755 2", g: "644 2" };
  expect(tree("d")).toEqual(second);
  expect(said(await revert("second"))).toMatch("not kept");
  expect(tree("d")).toEqual(second);
});

test("drift is found with no network, and a branch that moves on is none", async () => {
  const { run, drift, download, path, asked } = await setUp();
  const { url } = repository();
  await run(
    "first",
    download("new"),
    archive("one").replace("@/d", "@/a"),
    checkout("force: true", url),
  );
  rmSync(join(url, ".git"), { recursive: true });
  expect(await drift()).toEqual([]);
  for (const name of ["f", "a/f", "d/f"]) writeFileSync(path(name), "edited");
  expect((await drift()).map(({ id }) => id).sort()).toEqual(["a", "d", "f"].map(path));
  expect(asked).toHaveLength(1);
});

test("repair fetches, unpacks and checks out again from what was recorded", async () => {
  const { run, download, path, tree, read, stateFolder } = await setUp();
  const unpacking = archive("one").replace("@/d", "@/a");
  await run("first", download("new"), unpacking, checkout("force: true"));
  const unpacked = tree("a");
  for (const name of ["f", "a", "d"]) rmSync(path(name), { recursive: true });

  const troubles: unknown[] = [];
  const keeper = new Keeper(
    { modules: MODULES, stateFolder },
    {
      signal: new AbortController().signal,
      onNews: () => undefined,
      onPause: () => undefined,
      onTrouble: (error) => troubles.push(error),
    },
  );
  onTestFinished(() => keeper.close());
  await keeper.obey({ busy: [], assigned: undefined, everyMs: 3_600_000 });
  const now = () => [read("f"), tree("a"), read("d/f"), troubles];
  await expect.poll(now, { timeout: 20_000 }).toEqual(["new", unpacked, "2", []]);
});

test("repair does not fight a later step's edit of an archive's file", async () => {
  const { drift, run, write } = await setUp();
  const { steps } = await run("r1", archive("one"), "line: {path: @/d/f, line: extra}");
  expect([steps[0]?.note, await drift()]).toEqual([expect.stringContaining("never repaired"), []]);
  write("d/f", "edited");
  expect(await drift()).toMatchObject([{ kind: "path", status: "drifted" }]);
});
