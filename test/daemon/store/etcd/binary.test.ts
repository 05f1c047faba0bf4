import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, readdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { digestOf } from "../../../../apis/digest.ts";
import { findOnPath, releaseSource } from "../../../../daemon/store/etcd/binary-sources.ts";
import { findEtcd, obtainEtcd } from "../../../../daemon/store/etcd/binary.ts";
import { temporaryFolder } from "../../../support/temporary.ts";

const quiet = () => undefined;
let tools: string;

beforeEach(() => {
  tools = temporaryFolder();
  for (const tool of ["tar", "gzip"]) symlinkSync(findOnPath(tool)!, join(tools, tool));
  vi.stubEnv("PATH", tools);
  vi.stubEnv("TEND_ETCD", undefined);
});
afterEach(() => vi.unstubAllEnvs());

function folderWithEtcd(version: string, path = "etcd") {
  const folder = temporaryFolder({ [path]: `#!/bin/sh\necho "etcd Version: ${version}"\n` });
  chmodSync(join(folder, path), 0o755);
  return folder;
}

async function serveRelease(version: string) {
  const cwd = folderWithEtcd(version, "release/etcd");
  const archive = execFileSync("tar", ["-cz", "release"], { cwd });
  const server = createServer((request, response) => {
    response.writeHead(request.url === "/etcd.tar.gz" ? 200 : 404).end(archive);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const { port } = server.address() as AddressInfo;
  return { url: `http://127.0.0.1:${port}/etcd.tar.gz`, sha256: digestOf(archive) };
}

test("TEND_ETCD comes before PATH, and PATH before the cache", () => {
  const [cache, onPath, chosen] = ["3.4.0", "3.10.1", "4.0.0"].map((each) => folderWithEtcd(each));
  expect(findEtcd(temporaryFolder())).toBeUndefined();
  vi.stubEnv("PATH", folderWithEtcd("3.3.25"));
  expect(findEtcd(cache!)).toBe(join(cache!, "etcd"));
  vi.stubEnv("PATH", onPath);
  expect(findEtcd(cache!)).toBe(join(onPath!, "etcd"));
  vi.stubEnv("TEND_ETCD", join(chosen!, "etcd"));
  expect(findEtcd(cache!)).toBe(join(chosen!, "etcd"));
  vi.stubEnv("TEND_ETCD", join(chosen!, "absent"));
  expect(() => findEtcd(cache!)).toThrow("does not run as etcd");
});

test("TEND_ETCD=none forbids finding and fetching", async () => {
  vi.stubEnv("TEND_ETCD", "none");
  const sources = [releaseSource(await serveRelease("3.5.21"))];
  expect(findEtcd(folderWithEtcd("3.5.21"))).toBeUndefined();
  await expect(obtainEtcd(temporaryFolder(), quiet, sources)).rejects.toThrow("TEND_ETCD=none");
});

test("two fetches at once get past a failing source and leave one program", async () => {
  const cache = join(temporaryFolder(), "new folder");
  const release = await serveRelease("3.5.21");
  const sources = [{ ...release, url: `${release.url}.absent` }, release].map(releaseSource);

  const paths = await Promise.all([1, 2].map(() => obtainEtcd(cache, quiet, sources)));

  expect(paths).toEqual([join(cache, "etcd"), join(cache, "etcd")]);
  expect(readdirSync(cache)).toEqual(["etcd"]);
  expect(await obtainEtcd(cache, quiet, [])).toBe(paths[0]);
});

test("a wrong checksum or an old version is refused in one line, leaving nothing", async () => {
  const cache = temporaryFolder();
  const tampered = { ...(await serveRelease("3.5.21")), sha256: digestOf("other") };
  const sources = [tampered, await serveRelease("3.3.0")].map(releaseSource);

  await expect(obtainEtcd(cache, quiet, sources)).rejects.toThrow(
    /^etcd is not installed.*checksum is wrong.*3\.4 or later\)$/,
  );
  expect(readdirSync(cache)).toEqual([]);
});
