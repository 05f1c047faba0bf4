import { createHash } from "node:crypto";
import { statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { logsOf, statuses } from "../engine/support/workbench.ts";
import { hostWith, listen } from "./support.ts";

const sum = (text: string, algorithm = "sha256") =>
  createHash(algorithm).update(text).digest("hex");

async function mirror() {
  const asked: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    asked.push(url);
    const pour = () => response.write(Buffer.alloc(2 ** 16), (error) => error ?? pour());
    if (url === "/endless") pour();
    else if (url === "/stalled") response.write("ne");
    else if (url === "/cut") response.write("ne", () => response.destroy());
    else if (url === "/gone") response.writeHead(404).end("new");
    else if (url === "/moved") response.writeHead(302, { location: "/new" }).end();
    else if (url !== "/silent") response.end("new");
  });
  return { asked, url: await listen(server) };
}

test.each([
  `sha256:${sum("new")}`,
  sum("new", "sha512").toUpperCase(),
  `SHA1:${sum("new", "sha1")}`,
])("a file is fetched once, and not by the plan, given %s", async (checksum) => {
  const { url, asked } = await mirror();
  const { converge, tree } = hostWith({ f: "old" });
  await converge(`download: {url: "${url}/moved", path: @/f, checksum: "${checksum}", mode: 750}`);
  expect(tree()).toEqual({ f: "750 new" });
  expect(asked).toEqual(["/moved", "/new"]);
});

test("a file that is right needs no network, even to change its mode", async () => {
  const { url, asked } = await mirror();
  const { converge, tree } = hostWith({ f: "new", g: "mine" });
  const diff = await converge(
    `download: {url: "${url}", path: @/f, checksum: ${sum("new")}, mode: 600}`,
    `download: {url: "${url}", path: @/g, onlyIfMissing: true, mode: 600}`,
  );
  expect(diff).not.toMatch("download");
  expect(tree()).toEqual({ f: "600 new", g: "600 mine" });
  expect(asked).toEqual([]);
});

test("an edit of the same size is found, and a token in the URL is never shown", async () => {
  const { url } = await mirror();
  const { converge, path, read } = hostWith();
  const step = `download: {url: "${url}/a?token=t0ken", path: @/f, checksum: ${sum("new")}}`;
  await converge(step);
  writeFileSync(path("f"), "wen");
  expect(await converge(step)).toBe(
    `download ${url}/a?...\nchecksum of @/f: sha256:${sum("wen")} -> sha256:${sum("new")}\n`,
  );
  expect(read("f")).toBe("new");
});

test.each([
  ["/gone", "", "answered with status 404"],
  ["/cut", "", "the answer was cut short"],
  ["/stalled", "timeout: 100ms", "nothing came for 100ms"],
  ["/silent", "timeout: 100ms", "nothing came for 100ms"],
  ["/endless", "maxSize: 1Mi", "more than the limit of 1Mi bytes"],
  ["/new", "maxSize: 2", "more than the limit of 2 bytes"],
  ["/new", "validate: grep -q old %s", "was left as it was"],
])("%s with {%s} leaves the old file whole", async (path, more, message) => {
  const { url } = await mirror();
  const step = `download: {url: "${url}${path}", path: @/f, checksum: ${sum("new")}, ${more}}`;
  expect(await hostWith({ f: "old" }).refusal(step)).toMatch(message);
});

test("a wrong checksum is told with the right one, and a missing one is refused", async () => {
  const { url } = await mirror();
  const { refusal } = hostWith({ "d/f": "old" });
  const step = (more: string) => refusal(`download: {url: "${url}", ${more}}`);
  expect(await step(`path: @/d/f, checksum: ${sum("other")}`)).toMatch(`sha256:${sum("new")}, not`);
  expect(await step("path: @/d/f")).toMatch(/checksum.*onlyIfMissing/);
  expect(await step("path: @/d/f, onlyIfMissing: false")).toMatch("without a checksum");
  expect(await step(`path: @/d/f, checksum: sha512:${sum("new")}`)).toMatch("is not a checksum");
  expect(await step("path: @/d, onlyIfMissing: true")).toBe("@/d is a directory, not a file");
});

test("a plan knows that the file will be there, but not what is in it", async () => {
  const { url } = await mirror();
  const { plan, apply, specOf } = hostWith();
  const spec = specOf(
    "directory: {path: @/d}",
    `download: {url: "${url}", path: @/d/f, onlyIfMissing: true}`,
    "file: {path: @/d/f, mode: 700}",
    "{stat: @/d/f, register: s}",
    'log: "{{ s.mode }}"',
    "read: @/d/f",
  );
  const planned = await plan(spec);
  expect(statuses(planned)).toBe("changed changed changed unchanged unchanged unknown");
  expect(logsOf(planned)).toEqual(logsOf(await apply(spec)));
});

test("a group that fails its validation gets its old file back", async () => {
  const { url, asked } = await mirror();
  const { refusal } = hostWith({ f: "old" });
  const steps = ["f", "g"].map(
    (it) => `{download: {url: "${url}", path: @/${it}, checksum: ${sum("new")}}}`,
  );
  expect(await refusal(`{steps: [${steps.join()}], validate: "false"}`)).toMatch("status 1");
  expect(asked).toHaveLength(2);
});

test("a file larger than any that tend holds is streamed, and removed", async () => {
  const megabyte = "x".repeat(2 ** 20);
  const server = createServer((_, response) => response.end(megabyte.repeat(65)));
  const step = `{url: "${await listen(server)}", path: @/f, checksum: ${sum(megabyte.repeat(65))}}`;
  const { apply, specOf, path, tree } = hostWith();
  const twice = await apply(specOf(`download: ${step}`, `download: ${step}`));
  expect(statuses(twice)).toBe("changed unchanged");
  expect(statSync(path("f")).size).toBe(65 * 2 ** 20);
  await apply(specOf("download: {path: @/f, state: absent}"));
  expect(tree()).toEqual({});
});

test("without a checksum of its own, a file is compared with the server's, or with its list", async () => {
  const server = createServer(({ url, headers }, response) => {
    if (url === "/SUMS") response.end(`${sum("other")}  other\n${sum("new")} *file\n`);
    else if (headers["if-modified-since"]) response.writeHead(304).end();
    else response.end("new");
  });
  const url = await listen(server);
  const { converge, refusal, tree } = hostWith({ a: "old", b: "old", "d/file": "old" });
  const listed = `path: @/d, orDirectory: true, checksum: "sha256:${url}/SUMS"`;
  await converge(
    `download: {url: "${url}/file", path: @/a, refresh: always}`,
    `download: {url: "${url}/file", path: @/b, refresh: ifNewer}`,
    `download: {url: "${url}/file", path: @/c, checksum: "sha384:${sum("new", "sha384")}"}`,
    `download: {url: "${url}/file", ${listed}}`,
  );
  expect(tree()).toMatchObject({ a: "644 new", b: "644 old", c: "644 new", "d/file": "644 new" });
  expect(await refusal(`download: {url: "${url}/unlisted", ${listed}}`)).toMatch("lists no such");
  const wrong = `download: {url: "${url}/file", path: @/b, checksum: "md5:${sum("other", "md5")}"}`;
  expect(await refusal(wrong)).toMatch(`have the checksum md5:${sum("new", "md5")}`);
});

test("a step's env names its proxy, and the hosts that need none", async () => {
  const [proxy, origin] = [await mirror(), await mirror()];
  const fetch = (name: string, exempt: string) =>
    `{download: {url: "${origin.url}/${name}", path: @/${name}, onlyIfMissing: true},
      env: {http_proxy: "${proxy.url}", NO_PROXY: "${exempt}"}}`;
  await hostWith().converge(fetch("a", "example.com"), fetch("b", "example.com, 127.0.0.1"));
  expect([proxy.asked, origin.asked]).toEqual([[`${origin.url}/a`], ["/b"]]);
});
