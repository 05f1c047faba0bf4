import { existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { logsOf, statuses } from "../engine/support/workbench.ts";
import { commit, git, repository } from "./repository.ts";
import { hostWith, listen } from "./support.ts";

function setUp() {
  const [host, origin] = [hostWith(), repository()];
  const step = (more = "") => `git: {path: @/d, url: ${origin.url}, ${more}}`;
  const here = (...words: string[]) => git(host.path("d"), ...words);
  return { ...host, ...origin, step, here };
}

function withEnvironment(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

test("a checkout follows a tag, a branch and a rewritten branch", async () => {
  const { converge, step, read, url, first, second } = setUp();
  expect(await converge(step("ref: v1"))).toMatch(`clone ${url} into @/d at ${first}\n`);
  expect(read("d/f")).toBe("1");
  expect(await converge(step())).toBe(`commit of @/d: ${first} -> ${second}\n`);
  git(url, "reset", "--hard", first);
  commit(url, { f: "3" });
  await converge(step("ref: main"));
  expect(read("d/f")).toBe("3");
});

test("onBranch follows a branch, but never moves one that has commits of its own", async () => {
  const { converge, step, url, here, path } = setUp();
  await converge(step("onBranch: true, depth: 1"));
  expect(here("status", "--short", "--branch")).toBe("## main...origin/main");
  const third = commit(url, { f: "3" });
  await converge(step("onBranch: true, ref: main"));
  expect([here("branch", "--show-current"), here("rev-parse", "HEAD")]).toEqual(["main", third]);

  const mine = commit(path("d"), { g: "mine" });
  await converge(step("onBranch: true"));
  expect([here("rev-parse", "HEAD"), here("rev-parse", "main")]).toEqual([third, mine]);
});

test("a hash that is checked out needs no repository, and may be on no branch", async () => {
  const { converge, step, url, first, second, here } = setUp();
  git(url, "update-ref", "refs/pull/1", second);
  git(url, "reset", "--hard", first);
  await converge(step(`ref: "${second}"`));
  renameSync(join(url, ".git"), join(url, "gone"));
  expect(await converge(step(`ref: "${second}"`))).toBe("");
  expect(here("rev-parse", "HEAD")).toBe(second);
});

test("depth keeps a checkout shallow, and another URL becomes its origin", async () => {
  const { converge, step, url, here } = setUp();
  await converge(step("depth: 1"));
  commit(url, { f: "3" });
  await converge(`git: {path: @/d, url: "file://${url}", depth: 1}`);
  expect(here("rev-list", "--count", "HEAD")).toBe("1");
  expect(here("remote", "get-url", "origin")).toBe(`file://${url}`);
});

test("local changes stay, stop a move, and go only by force", async () => {
  const { converge, refusal, step, path, read } = setUp();
  await converge(step("ref: v1"));
  for (const name of ["g", "mine"]) writeFileSync(path(`d/${name}`), "edited");
  expect(await converge(step("ref: v1"))).toBe("");
  expect(await refusal(step())).toBe("the checkout in @/d has local changes to g");
  expect(await converge(step("force: true"))).toMatch("discard the local changes to @/d/g");
  expect(["f", "g", "mine"].map((name) => read(`d/${name}`))).toEqual(["2", "g", "edited"]);
});

test.each(["new", "new.log"])(
  "the untracked file %s is not overwritten, even by force",
  async (name) => {
    const { converge, apply, specOf, step, url, path, read } = setUp();
    await converge(step());
    for (const it of [name, "g"]) writeFileSync(path(`d/${it}`), "mine");
    commit(url, { [name]: "theirs" });
    expect((await apply(specOf(step("force: true")))).problem?.message).toMatch("overwritten");
    expect(read(`d/${name}`)).toBe("mine");
  },
);

test("a commit made in the checkout is not left behind, unless a branch holds it", async () => {
  const { converge, refusal, step, path, here } = setUp();
  await converge(step());
  const own = commit(path("d"), { g: "mine" });
  expect(await refusal(step())).toMatch("has commits that are on no branch");
  here("switch", "--create", "main");
  await converge(step());
  expect(here("rev-parse", "main")).toBe(own);
  expect(await refusal("git: {path: @/d, state: absent}")).toMatch("commits or stashes of its own");
});

test("absent removes no file that git does not have, unless by force", async () => {
  const { converge, refusal, step, path, tree } = setUp();
  await converge(step());
  writeFileSync(path("d/a.log"), "");
  expect(await refusal("git: {path: @/d, state: absent}")).toMatch("does not track: a.log");
  await converge("git: {path: @/d, state: absent, force: true}");
  expect(tree("d")).toEqual({});
});

test("mistakes are told before anything is made", async () => {
  const { refusal, step, url, path } = setUp();
  git(url, "branch", "v1");
  expect(await refusal(step("ref: v1"))).toMatch('both a branch and a tag "v1"');
  expect(await refusal(step("ref: mian"))).toMatch('no branch or tag "mian"');
  expect(await refusal("git: {path: @/d, url: @/none}")).toMatch("does not appear to be a git");
  writeFileSync(path("file"), "");
  expect(await refusal(`git: {path: @/, url: ${url}}`)).toMatch(
    "not a git checkout, and is not empty",
  );
});

test.each([
  "url: '--upload-pack=touch @/made'",
  "url: 'ext::touch @/made'",
  "url: 'ssh://-oProxyCommand=false/a'",
  "url: '-oProxyCommand=false:a'",
  "url: /a, ref: '--upload-pack=false'",
  "url: /a, ref: 'main:refs/heads/other'",
])("%s never reaches git", async (parameters) => {
  const message = await hostWith().refusal(`git: {path: @/d, ${parameters}}`);
  expect(message).toMatch(/is not (the address|a branch)/);
});

test("a clone that fails leaves no checkout, and one that was cut off is finished", async () => {
  const { apply, converge, specOf, step, tree, here, read } = setUp();
  const { problem } = await apply(specOf(step(`ref: ${"ab".repeat(20)}`)));
  expect(problem?.message).toMatch("has no commit");
  expect(tree("d")).toEqual({});
  here("init");
  await converge(step());
  expect(read("d/f")).toBe("2");
});

test("submodules are checked out and moved", async () => {
  withEnvironment({ GIT_ALLOW_PROTOCOL: "file" });
  const { converge, step, url, read } = setUp();
  git(url, "submodule", "add", repository().url, "lib");
  commit(url, {});
  await converge(step());
  expect(await converge(step("submodules: true"))).toBe("check out the submodules of @/d\n");
  git(join(url, "lib"), "checkout", "v1");
  commit(url, {});
  await converge(step("submodules: true"));
  expect(read("d/lib/f")).toBe("1");
});

test("a move whose submodule cannot be fetched is taken back, and made by the next run", async () => {
  withEnvironment({ GIT_ALLOW_PROTOCOL: "file" });
  const { apply, converge, specOf, step, url, read } = setUp();
  const library = repository().url;
  git(url, "submodule", "add", library, "lib");
  commit(url, {});
  await converge(step("submodules: true"));
  commit(library, { f: "3" });
  git(join(url, "lib"), "pull");
  commit(url, { f: "3" });

  renameSync(join(library, ".git"), join(library, "gone"));
  const { problem } = await apply(specOf(step("submodules: true")));
  expect(problem?.message).toMatch("git submodule");
  expect([read("d/f"), read("d/lib/f")]).toEqual(["2", "2"]);

  renameSync(join(library, "gone"), join(library, ".git"));
  await converge(step("submodules: true"));
  expect([read("d/f"), read("d/lib/f")]).toEqual(["3", "3"]);
});

test("the hash of an annotated tag is refused, and its commit is named", async () => {
  const { apply, specOf, step, url, first } = setUp();
  const { problem } = await apply(specOf(step(`ref: "${git(url, "rev-parse", "v1")}"`)));
  expect(problem?.message).toMatch("is a tag, not a commit");
  expect(problem?.remedy).toMatch(first);
});

test("a password reaches the server, and neither the checkout nor the report", async () => {
  const { converge, refusal, url, read } = setUp();
  git(url, "update-server-info");
  const server = createServer(({ headers, url: asked = "" }, response) => {
    const file = join(url, ".git", asked.replace(/\?.*/, ""));
    if (headers.authorization !== `Basic ${btoa("me:t0ken $(a)'")}`) {
      response.writeHead(401, { "www-authenticate": "Basic" }).end();
    } else if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });
  const address = await listen(server);
  const withLogin = (password: string) =>
    `git: {path: @/d, url: "${address.replace("//", `//me:${encodeURIComponent(password)}@`)}/"}`;
  expect(await refusal(withLogin("wr0ng"))).toMatch(/^(?!.*wr0ng).*Authentication failed/s);
  expect((await converge(withLogin("t0ken $(a)'"))) + read("d/.git/config")).not.toMatch("t0ken");
  expect(read("d/f")).toBe("2");
});

test("a repository that the environment names is left alone", async () => {
  const { converge, step, read } = setUp();
  const other = join(repository().url, ".git");
  const before = readdirSync(other, { recursive: true });
  withEnvironment({ GIT_DIR: other, GIT_INDEX_FILE: join(other, "another") });
  await converge(step());
  expect([read("d/f"), readdirSync(other, { recursive: true })]).toEqual(["2", before]);
});

test("what a pending checkout holds is unknown in a plan", async () => {
  const { plan, specOf, step } = setUp();
  const spec = specOf(step(), "line: {path: @/d/f, line: a}", "link: {path: @/now, target: d}");
  const report = await plan(spec);
  expect(statuses(report)).toBe("changed unknown changed");
  expect(report.steps[1]?.note).toMatch("depends on the checkout in");
});

test("a repository that a plan cannot reach is given as a reason that reads well", async () => {
  const { plan, specOf } = setUp();
  const unreachable = "git: {path: @/d, url: @/none}";
  const spec = specOf("directory: {path: @/none}", unreachable, "line: {path: @/x, line: a}");
  expect((await plan(spec)).steps[2]?.note).toMatch("yet; that depends on a repository");
});

test("a checkout that exists may be left alone, and the result has both commits", async () => {
  const { apply, specOf, step, first } = setUp();
  const tell = (more: string) =>
    `{${step(more)}, register: it}\n- log: "{{ it.before }} {{ it.after }}"`;
  const report = await apply(specOf(tell("ref: v1"), tell("ref: main, onlyIfMissing: true")));
  expect(logsOf(report)).toEqual([` ${first}`, `${first} ${first}`]);
});
