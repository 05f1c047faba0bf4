import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { accessTo } from "../../../daemon/git/access.ts";
import { checkOut } from "../../../daemon/git/checkout.ts";
import { GitFailure, refName, runGit } from "../../../daemon/git/command.ts";
import { isAncestor, tipOf } from "../../../daemon/git/history.ts";
import { Mirror } from "../../../daemon/git/mirror.ts";
import { Origin } from "../../support/git.ts";
import { temporaryFolder, writeFiles } from "../../support/temporary.ts";

const ANONYMOUS = { credentials: new Map() };

async function mirrored(files: Parameters<Origin["commit"]>[0] = {}) {
  const [origin, folder] = [new Origin(temporaryFolder()), temporaryFolder()];
  const commit = origin.commit(files);
  const mirror = new Mirror(folder, origin.folder);
  const fetch = () => mirror.fetch(ANONYMOUS);
  await fetch();
  return { origin, folder, commit, mirror, fetch };
}

/** It takes connections and says nothing. */
async function silentServer() {
  const server = createServer((socket) => socket.resume());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const connected = once(server, "connection");
  const hungUp = connected.then(([socket]) => once(socket, "close"));
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/x`, connected, hungUp };
}

describe("running git", () => {
  test("a failure that prints nothing is a failure", async () => {
    const { folder, commit } = await mirrored();
    await expect(runGit(folder, (git) => git.cmd`verify-commit ${commit}`)).rejects.toEqual(
      new GitFailure(1, "", ""),
    );
  });

  test("a value cannot act as an option", async () => {
    const { folder } = await mirrored();
    const option = `--output=${folder}/written`;
    await expect(runGit(folder, (git) => git.cmd`log ${option} main`)).rejects.toThrow(GitFailure);
    await expect(runGit(folder, (git) => git.cmd`log ${refName(option)} main`)).rejects.toThrow(
      GitFailure,
    );
    expect(existsSync(join(folder, "written"))).toBe(false);
  });

  test("the deadline ends the transport too", async () => {
    const { folder } = await mirrored();
    const { url, hungUp } = await silentServer();
    const options = { ...accessTo(url, new Map()), timeoutMs: 1500 };
    await expect(runGit(folder, (git) => git.cmd`fetch ${url}`, options)).rejects.toMatchObject({
      code: "Timeout",
    });
    await hungUp;
  });

  test("only the URL's own protocol is allowed, and only tend's config is read", async () => {
    const { folder, origin } = await mirrored();
    const access = accessTo("https://127.0.0.1/x", new Map());
    await expect(runGit(folder, (git) => git.cmd`fetch ${origin.folder}`, access)).rejects.toThrow(
      "'file' not allowed",
    );
    const listed = await runGit(folder, (git) => git.cmd`config --list --show-origin`);
    const files = new Set(listed.toString().match(/^file:\S+/gm));
    expect([...files]).toEqual([`file:${folder}/config`, "file:mirror/config"]);
  });

  test("a password is not sent in the clear, or with a second line", () => {
    const login = (password: string) => new Map([["password", password]]);
    expect(() => accessTo("http://git.example.com/x", login("a"))).toThrow("plain HTTP");
    expect(() => accessTo("https://git.example.com/x", login("a\nhost=b"))).toThrow(
      "more than one line",
    );
  });
});

describe("a mirror", () => {
  test("follows branches, tags and commits, and lets no tag stand in for a branch", async () => {
    const { origin, folder, commit: first, mirror, fetch } = await mirrored();
    origin.git("tag", "--annotate", "--message=One", "v1");
    origin.git("branch", "gone");
    origin.git("tag", "main");
    await fetch();
    origin.git("branch", "--delete", "gone");
    const second = origin.commit();
    origin.git("update-ref", "refs/pull/7/head", first);
    await mirror.fetch({ ...ANONYMOUS, ref: "refs/pull/7/head" });

    const refs = ["main", "v1", first, first.slice(0, 7), "refs/pull/7/head", "gone"];
    const tips = await Promise.all(refs.map(async (ref) => (await tipOf(folder, ref))?.commit));
    expect(tips).toEqual([second, first, first, first, first, undefined]);
    expect(await isAncestor(folder, first, second)).toBe(true);
    expect(await isAncestor(folder, second, first)).toBe(false);
    expect(await isAncestor(folder, "1".repeat(40), first)).toBe(false);
  });

  test("of a repository with no commit has no ref", async () => {
    const folder = temporaryFolder();
    await new Mirror(folder, new Origin(temporaryFolder()).folder).fetch(ANONYMOUS);
    expect(await tipOf(folder, "main")).toBeUndefined();
  });

  test.for(["a lock", "an empty object", "an empty HEAD"])(
    "recovers from %s that a crash left",
    async (damage) => {
      const { origin, folder, commit } = await mirrored();
      const path = {
        "a lock": "refs/heads/main.lock",
        "an empty object": `objects/${commit.slice(0, 2)}/${commit.slice(2)}`,
        "an empty HEAD": "HEAD",
      }[damage]!;
      if (existsSync(join(folder, "mirror", path))) chmodSync(join(folder, "mirror", path), 0o600);
      writeFiles(join(folder, "mirror"), { [path]: "" });
      const later = origin.commit();
      await new Mirror(folder, origin.folder).fetch(ANONYMOUS);
      expect((await tipOf(folder, "main"))?.commit).toBe(later);
      expect(await isAncestor(folder, commit, later)).toBe(true);
    },
  );

  test("that outgrows its limit is stopped and removed", async () => {
    const { url, hungUp } = await silentServer();
    const folder = temporaryFolder({ "mirror/objects/large": randomBytes(2 ** 20 + 1) });
    await expect(new Mirror(folder, url, 2 ** 20).fetch(ANONYMOUS)).rejects.toThrow(
      "holds more than 1 MiB",
    );
    expect(existsSync(join(folder, "mirror"))).toBe(false);
    await hungUp;
  });

  test("stops fetching when told to", async () => {
    const { url, connected, hungUp } = await silentServer();
    const stop = new AbortController();
    void connected.then(() => stop.abort());
    const fetched = new Mirror(temporaryFolder(), url).fetch({ ...ANONYMOUS, signal: stop.signal });
    await expect(fetched).rejects.toMatchObject({ code: "Cancelled" });
    await hungUp;
  });
});

test("a checkout has the committed bytes, and follows each change of a path's type", async () => {
  const binary = randomBytes(100_000);
  const { origin, folder, fetch } = await mirrored({
    "a/b": binary,
    c: "$Id$\n",
    "é x": "",
    ".gitattributes": "c eol=crlf ident",
  });
  const at = (path: string) => join(folder, "files", path);
  const update = async () => {
    const tree = origin.git("rev-parse", "HEAD");
    await fetch();
    return checkOut({ folder, name: "files", tree, path: "." });
  };
  await update();
  expect(readFileSync(at("a/b")).equals(binary)).toBe(true);
  expect(readFileSync(at("c"), "utf8")).toBe("$Id$\n");
  expect(existsSync(at("é x"))).toBe(true);

  origin.commit({ a: null, c: null, "c/d": "d" });
  writeFileSync(join(origin.folder, "a"), "a", { mode: 0o755 });
  symlinkSync("c", join(origin.folder, "link"));
  const commit = origin.commit();
  origin.git("update-index", "--add", "--cacheinfo", `160000,${commit},vendor`);
  origin.git("commit", "--message=A submodule");
  expect((await update()).submodules).toEqual(["vendor"]);
  expect(statSync(at("a")).mode & 0o100).toBe(0o100);
  expect(readlinkSync(at("link"))).toBe("c");

  rmSync(at("a"));
  origin.commit({ link: null, "link/e": "e" });
  await update();
  expect([existsSync(at("link/e")), existsSync(at("c/e"))]).toEqual([true, false]);
  expect(readFileSync(at("a"), "utf8")).toBe("a");
});
