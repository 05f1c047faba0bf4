import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { statuses } from "../engine/support/workbench.ts";
import { tarOf, zipOf, type Entries } from "./archives.ts";
import { hostWith, listen } from "./support.ts";

process.umask(0o022);

const APP = {
  "app/bin/run": "4777 program",
  "app/conf": "640 a\n",
  "app/empty": "700/",
  "app/café": "644 ",
  "app/bin/conf": "-> ../conf",
};
const UNPACKED = {
  bin: "755/",
  "bin/run": "755 program",
  conf: "640 a\n",
  empty: "700/",
  café: "644 ",
  "bin/conf": "-> ../conf",
};
const STEP = "archive: {path: @/d, from: @/a, strip: 1}";
const FORMATS = { tar: tarOf, "tar.gz": (it: Entries) => gzipSync(tarOf(it)), zip: zipOf };

test.each(Object.entries(FORMATS))("a %s is unpacked once, from either side", async (_, pack) => {
  const { converge, tree } = hostWith({ a: pack(APP) }, { "files/b": pack(APP) });
  expect(await converge(STEP)).toMatch("unpack @/a into @/d: bin, café, conf, empty (3 files)\n");
  await converge("archive: {path: @/e/f, source: b, strip: 1}");
  expect([tree("d"), tree("e/f")]).toEqual([UNPACKED, UNPACKED]);
});

test.each(["gnu", "pax"])("what tar writes as %s comes out the same", async (format) => {
  const long = `in/${"é".repeat(90)}/${"n".repeat(200)}`;
  const { converge, tree, path } = hostWith({ [long]: "x".repeat(200_000), "in/f": "f" });
  linkSync(path("in/f"), path("in/twin"));
  symlinkSync(long.slice(3), path("in/link"));
  execFileSync("tar", ["-czf", path("a"), `--format=${format}`, "-C", path("in"), "."]);
  await converge("archive: {path: @/d, from: @/a}");
  expect(tree("d")).toEqual(tree("in"));
  expect(Math.abs(statSync(path("d/f")).mtimeMs - statSync(path("in/f")).mtimeMs)).toBeLessThan(
    1000,
  );
});

const ESCAPES: [string, Entries, string][] = [
  ["a name with ..", { "app/../../x": "644 x" }, "not a path within"],
  ["an absolute name", { "/tmp/x": "644 x" }, "not a path within"],
  ["a link that leads up", { "app/l": "-> ../x" }, "outside the directory"],
  ["an absolute link", { "app/l": "-> /etc" }, "outside the directory"],
  ["links that lead up together", { "app/l": "-> m/..", "app/m": "-> ." }, "outside the directory"],
  ["a file behind a link", { "app/l": "-> .", "app/l/x": "644 x" }, "lies behind a link"],
  [
    "a link over a directory",
    { "app/l/x": "644 x", "app/l": "-> ." },
    "both a directory and a link",
  ],
];

test.each(ESCAPES)("%s is refused, and nothing is unpacked", async (_, entries, message) => {
  for (const pack of [tarOf, zipOf]) {
    const { refusal, plan, specOf } = hostWith({ a: pack({ "app/first": "644 1", ...entries }) });
    expect(await refusal(STEP)).toMatch(message);
    expect(statuses(await plan(specOf(STEP)))).toBe("failed");
  }
});

const BIG = { "app/f": `644 ${"0".repeat(600_000)}` };
const damaged = (bytes: Buffer, at: number) => bytes.fill(0x55, at, at + 1);

test.each<[string, Buffer, string]>([
  ["a hard link out", tarOf({ "app/h": "=> ../a" }), "not a path within"],
  ["a hard link to the host", tarOf({ "app/h": "=> etc/passwd" }), "hard link to none of its"],
  ["a pipe", tarOf({ "app/p": "pipe" }), "is a special file"],
  ["a name from Windows with ..", zipOf({ "app\\..\\..\\x": "644 x" }), "not a path within"],
  ["a bomb", gzipSync(tarOf({ ...BIG, "app/g": BIG["app/f"] })), "limit of 1Mi"],
  ["a bomb in a zip", zipOf({ ...BIG, "app/g": BIG["app/f"] }), "limit of 1Mi"],
  ["a bomb of hard links", tarOf({ ...BIG, "app/g": "=> app/f" }), "limit of 1Mi"],
  ["a bomb after the end", gzipSync(Buffer.concat([tarOf(APP), Buffer.alloc(2 ** 22)])), "limit"],
  ["a bomb within a bomb", gzipSync(gzipSync(tarOf(BIG))), "compressed twice"],
  ["a cut file", tarOf(BIG).subarray(0, 5000), "Truncated"],
  ["a cut between files", tarOf(APP).subarray(0, 1024), "cut short"],
  ["a cut stream", gzipSync(tarOf(APP)).subarray(0, -4), "unexpected end"],
  [
    "a wrong sum in a zip",
    Buffer.from(zipOf(BIG).map((it, at, all) => (at === all.length - 57 ? ~it : it))),
    "damaged",
  ],
  ["a damaged header", damaged(tarOf(APP), 1024), "checksum failure"],
  ["a web page", Buffer.from("<html>".repeat(200)), "neither a tar nor a zip"],
  ["an empty file", Buffer.alloc(0), "neither a tar nor a zip"],
  ["too deep a strip", tarOf({ f: "644 f" }), "has nothing to unpack"],
])("%s is refused by name", async (_, a, message) => {
  expect(await hostWith({ a }).refusal(STEP.replace("}", ", maxSize: 1Mi}"))).toMatch(message);
});

test("nothing is written through a link that is in the directory already", async () => {
  const { refusal, converge, path, tree } = hostWith({ a: tarOf(APP), "d/x": "", "out/f": "mine" });
  symlinkSync("../out", path("d/bin"));
  symlinkSync("../out/f", path("d/conf"));
  expect(await refusal(STEP)).toBe("@/d/bin is a link, not a directory");
  await converge(STEP.replace("}", ", exclude: [bin]}"));
  expect(tree()).toMatchObject({ "d/conf": "640 a\n", "out/f": "644 mine" });
});

test("include picks members, also one whose content is stored under another name", async () => {
  const { converge, refusal, tree } = hostWith({ a: tarOf({ ...APP, "app/h": "=> app/conf" }) });
  await converge(STEP.replace("}", ", include: [h, bin/run], mode: 750, fileMode: 640}"));
  expect(tree("d")).toEqual({ h: "640 a\n", bin: "750/", "bin/run": "750 program" });
  expect(await refusal(STEP.replace("}", ", include: [app/h]}"))).toBe("a has no app/h to unpack");
});

test("what is damaged is restored, and what is kept or foreign is left", async () => {
  const { converge, path, tree } = hostWith({ a: tarOf(APP) });
  const step = STEP.replace("}", ", keep: [conf]}");
  await converge(step);
  const untouched = statSync(path("d/café")).ino;
  writeFileSync(path("d/bin/run"), "PROGRAM");
  rmSync(path("d/bin/conf"));
  for (const name of ["conf", "mine"]) writeFileSync(path(`d/${name}`), "edited");
  expect(await converge(step)).toBe(
    "restore @/d/bin/run from @/a\nrestore @/d/bin/conf from @/a\n",
  );
  expect(tree("d")).toEqual({ ...UNPACKED, conf: "640 edited", mine: "644 edited" });
  expect(statSync(path("d/café")).ino).toBe(untouched);

  rmSync(path("d"), { recursive: true });
  await converge(step);
  expect(tree("d")).toEqual(UNPACKED);
});

test("a new version drops what the old one had, and absent takes back only what was added", async () => {
  const { converge, path, tree } = hostWith({ a: tarOf(APP), "d/bin/other": "o", "d/café": "" });
  chmodSync(path("d/bin"), 0o711);
  const start = tree("d");
  await converge(STEP);
  writeFileSync(path("a"), tarOf({ "v2/bin/run": "755 two", "v2/notes": "644 n" }));
  await converge(STEP);
  expect(tree("d")).toEqual({ ...start, "bin/run": "755 two", notes: "644 n" });

  writeFileSync(path("d/notes"), "mine");
  await converge("archive: {path: @/d, from: @/a, state: absent}");
  expect(tree("d")).toEqual({ ...start, notes: "644 mine" });
});

test("two archives that have the same file do not take turns at it", async () => {
  const one = tarOf({ LICENSE: "644 1", "bin/one": "755 1" });
  const two = zipOf({ LICENSE: "644 2", "bin/two": "755 2" });
  const { apply, specOf, converge, tree } = hostWith({ one, two });
  const spec = specOf(...["one", "two"].map((it) => `archive: {path: @/d, from: @/${it}}`));
  expect(statuses(await apply(spec))).toBe("changed changed");
  expect(statuses(await apply(spec))).toBe("unchanged unchanged");
  await converge("archive: {path: @/d, from: @/one, state: absent}");
  expect(tree("d")).toEqual({ LICENSE: "644 2", bin: "755/", "bin/two": "755 2" });
});

test("what a pending archive may create is unknown in a plan, and the rest is not", async () => {
  const { plan, specOf } = hostWith({}, {});
  const spec = specOf(
    "file: {path: @/a, source: a}",
    STEP,
    "line: {path: @/d/conf, line: b}",
    "file: {path: @/d/bin/run, content: x}",
    "file: {path: @/d/other, content: x}",
  );
  const report = await plan(spec, { files: { a: tarOf(APP) } });
  expect(statuses(report)).toBe("changed changed unknown unknown changed");
  expect(report.steps[2]?.note).toMatch(/depends on the archive .*a, which a plan does not unpack/);
});

test("an archive that a plan has not downloaded is unknown, with all that is under it", async () => {
  const { plan, specOf } = hostWith();
  const fetch = "download: {url: 'http://localhost:1/', path: @/a, onlyIfMissing: true}";
  const report = await plan(specOf(fetch, STEP, "file: {path: @/d/f, content: x}"));
  expect(statuses(report)).toBe("changed unknown unknown");
  expect(report.steps[1]?.note).toMatch("which a plan does not download");
});

test("a trusted archive from a URL keeps its modes and links, and is fetched once, by no plan", async () => {
  let requests = 0;
  const server = createServer((_, response) => {
    requests += 1;
    response.end(tarOf({ run: "4775 program", out: "-> /etc/hostname" }));
  });
  const { apply, plan, specOf, tree } = hostWith();
  const spec = specOf(`archive: {path: @/d, from: "${await listen(server)}/a.tar", trusted: true}`);
  expect([statuses(await plan(spec)), requests]).toEqual(["unknown", 0]);
  expect([statuses(await apply(spec)), statuses(await apply(spec))]).toEqual([
    "changed",
    "unchanged",
  ]);
  expect([tree("d"), requests]).toEqual([{ run: "4775 program", out: "-> /etc/hostname" }, 1]);
});
