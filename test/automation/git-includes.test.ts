import { renameSync } from "node:fs";
import { describe, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { taskBook, Tenant, variable, variables, writing } from "../support/git.ts";
import { documents, manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const tenant = (namespace: string) => Tenant.create(cluster, namespace);
const tend = (own: Tenant, ...args: string[]) => cluster.tend([...args, "-n", own.namespace]);

test("roles come from git, are delegated with their files, and are explained", async ({
  expect,
}) => {
  const own = await tenant("roles");
  const infra = own.origin();
  const write = (name: string, more: object) => ({
    file: { path: own.path(name), template: "page.j2" },
    ...more,
  });
  infra.commit({
    "site.yaml": manifest("TaskBook", "site", {
      target: { nodes: ["n1"] },
      locals: { host: "{{ node.name }}" },
      steps: [{ role: "site", node: "n2" }],
    }),
    "roles/site/steps/main.yml": "- role: page",
    "roles/site/templates/page.j2": "{{ url }}",
    "roles/page/defaults/main.yml": '{port: 80, url: "{{ host }}:{{ port }}"}',
    "roles/page/steps/main.yml": JSON.stringify([
      write("page", { notify: "note" }),
      write("dry", { dryRun: true }),
    ]),
    "roles/page/handlers/main.yml": JSON.stringify([write("note", { name: "note" })]),
  });
  expect(await own.add({})).toMatchObject({ runs: ["site"] });
  const written = () => ["page", "note", "dry"].map((name) => readIfAny(own.path(name)));
  expect(written()).toEqual(["n1:80", "n1:80", undefined]);

  const { stdout } = await ok(tend(own, "explain", "url", "--node", "n1"));
  expect(stdout).toMatch(/is "n1:80"[^]*wins +role page .*roles\/page\/defaults\/main.yml:1/);

  infra.commit({ "roles/page/vars/main.yml": "port: 81" });
  expect(await own.sync()).toMatchObject({ runs: ["site"] });
  expect(written()).toEqual(["n1:81", "n1:81", undefined]);
});

describe.concurrent("an include from a Repository", () => {
  const role = (own: Tenant, word: string) => ({
    "roles/web/steps/main.yaml": JSON.stringify({
      params: { name: null, extra: "page.j2" },
      steps: [
        { file: { path: own.path("{{ name }}"), template: "page.j2" }, notify: "note" },
        { file: { path: own.path("{{ name }}.extra"), template: "{{ extra }}" }, node: "n2" },
        { include: "more.yaml" },
      ],
      handlers: [{ name: "note", file: { path: own.path("{{ name }}.note"), source: "note" } }],
    }),
    "roles/web/steps/more.yaml": JSON.stringify([
      { directory: { path: own.path("tree"), source: "tree" } },
    ]),
    "roles/web/templates/page.j2": `${word} {% include "part.j2" %}`,
    "roles/web/templates/part.j2": "{{ lookup('file', 'note') }}",
    "roles/web/files/note": "theirs",
    "roles/web/files/tree/leaf": "leaf",
  });
  const including = (name: string, source: object, vars = {}) => ({
    include: { repository: "lib", path: "roles/web/steps/main.yaml", ...source },
    vars: { name, ...vars },
  });

  test("brings its own files, is pinned, and runs again when its branch moves", async ({
    expect,
  }) => {
    const own = await tenant("includes");
    const [lib, other] = [own.origin("lib"), own.origin("other")];
    const tagged = lib.commit(role(own, "old"));
    lib.git("tag", "--annotate", "--message=One", "v1.2");
    lib.commit(role(own, "new"));
    other.commit({ "base.yaml": JSON.stringify([writing(own.path("base"), "base")]) });
    const site = own.origin("site");
    site.commit({
      "templates/page.j2": "mine",
      "templates/mine.j2": "passed in",
      "all.yaml": documents(
        manifest("Repository", "lib", { url: lib.folder, apply: false, every: "1h" }),
        manifest("Repository", "other", { url: other.folder, apply: false }),
        taskBook("pinned", [
          { file: { path: own.path("inline"), template: "page.j2" } },
          including("old", { ref: "v1.2" }, { extra: "mine.j2" }),
          { include: { repository: "other", path: "base.yaml" } },
        ]),
        taskBook("moving", [including("new", {})], { dependsOn: ["pinned"] }),
      ),
    });
    const checked = await ok(cluster.tend(["check", "--strict", site.folder]));
    expect(checked.stdout).toContain("no problems, 3 includes from a Repository not checked");
    await ok(tend(own, "apply", "-f", site.folder));
    const read = (...names: string[]) => names.map((name) => readIfAny(own.path(name)));
    expect(read("inline", "old", "old.extra", "old.note")).toEqual([
      "mine",
      "old theirs",
      "passed in",
      "theirs",
    ]);
    expect(read("new", "new.extra", "tree/leaf", "base")).toEqual([
      "new theirs",
      "new theirs",
      "leaf",
      "base",
    ]);

    lib.commit({ "README.md": "" });
    expect(await own.sync("lib")).toMatchObject({ changed: [], runs: [] });
    const moved = lib.commit(role(own, "newer"));
    expect((await own.sync("lib")).runs).toEqual(["moving"]);
    expect(read("old", "new")).toEqual(["old theirs", "newer theirs"]);
    const pins = (await own.list("Run")).map(({ status }) => toPlain(status!.get("includes")!));
    expect(pins).toContainEqual({ lib: moved });
    expect(pins).toContainEqual(expect.objectContaining({ "lib@v1.2": tagged }));

    lib.commit({ "roles/web/steps/more.yaml": "- fiel: {}\n" });
    const broken = await own.sync("lib");
    expect(broken).toMatchObject({ reason: "IncludeFailed", runs: [] });
    expect(broken.message).toMatch(/^lib:roles\/web\/steps\/more.yaml:1:3: TaskBook "moving"/);

    renameSync(lib.folder, own.path("away"));
    expect((await ok(tend(own, "apply", "-f", site.folder, "--no-wait"))).stderr).toContain(
      "lib@main stays at",
    );
  });

  test("of the commit's own Repository is part of that commit, and is refused if missing", async ({
    expect,
  }) => {
    const own = await tenant("itself");
    const origin = own.origin("lib");
    origin.commit({
      ...role(own, "one"),
      "site/web.yaml": taskBook("web", [{ include: "own.yaml" }]),
      "site/steps/own.yaml": JSON.stringify([including("page", {})]),
    });
    await own.add({ path: "site" }, "lib");
    origin.commit(role(own, "two"));
    expect((await own.sync("lib")).runs).toEqual(["web"]);
    origin.commit({ ...role(own, "three"), "site/bad.yaml": "[" });
    expect(await own.sync("lib")).toMatchObject({ reason: "Invalid", runs: [] });
    expect(readIfAny(own.path("page"))).toBe("two theirs");

    const apply = (source: object) =>
      own.apply("TaskBook", "slip", { target: { all: true }, steps: [including("x", source)] });
    await expect(apply({ repository: "lob" })).rejects.toThrow('there is no Repository "lob"');
    await expect(apply({ ref: "v9" })).rejects.toThrow('no branch, tag or commit "v9"');
    await expect(apply({ path: "steps/none.yaml" })).rejects.toThrow(
      'has no file "steps/none.yaml"',
    );
    await expect(apply({ path: "../x.yaml" })).rejects.toThrow("not a path in the repository");
    await expect(apply({ ref: "{{ version }}" })).rejects.toThrow("not a branch, tag or commit");
  });
});

test.concurrent(
  "the plan of a branch shows what merging it would do, and changes nothing",
  async ({ expect }) => {
    const own = await tenant("plans");
    const origin = own.origin();
    const page = taskBook("page", [
      writing(own.path("page"), "{{ text }} {{ gone | default('') }}\n"),
    ]);
    origin.commit({
      "page.yaml": page,
      "text.yaml": variable("text", "before"),
      ...variables("gone"),
    });
    origin.git("switch", "--create", "feature/x");
    const commit = origin.commit({
      "text.yaml": variable("text", "```\n@all <b>"),
      "gone.yaml": null,
    });
    origin.git("switch", "main");
    origin.commit(variables("later"));
    await own.add({ prune: true });

    const plan = (...args: string[]) =>
      tend(own, "plan", "--repository", "infra", "--exit-code", ...args);
    const [json, markdown] = await Promise.all(
      ["json", "markdown"].map((it) => plan("--ref", "feature/x", "-o", it)),
    );
    expect([json!.status, markdown!.status]).toEqual([3, 3]);
    expect(JSON.parse(json!.stdout)).toMatchObject({
      commit,
      objects: [
        { name: "text", action: "configured" },
        { name: "gone", action: "deleted" },
      ],
      runs: [
        {
          nodes: {
            n1: { steps: [{ diff: expect.stringContaining("-before 1\n+```\n+@all <b> \n") }] },
          },
        },
      ],
    });
    expect(markdown!.stdout).toContain("+@all <b>");
    expect(markdown!.stdout.replace(/^(`{3,})\w+\n[^]*?\n\1$/gm, "")).not.toMatch(/@all|<b>|```/);
    expect((await plan()).status).toBe(0);

    const named = { namespace: "plans", name: "infra", ref: "feature/x" };
    const asItIs = await cluster.api.repositories.plan({ ...named, noMerge: true });
    expect(asItIs.changes.map(({ name }) => name).sort()).toEqual(["gone", "later", "text"]);
    expect(await own.names("Variable")).toEqual(["gone", "later", "text"]);
    expect(readIfAny(own.path("page"))).toBe("before 1\n");
    origin.commit({ "text.yaml": variable("text", "other") });
    await expect(cluster.api.repositories.plan(named)).rejects.toThrow(
      "they conflict in text.yaml",
    );
  },
);
