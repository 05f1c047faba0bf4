import { createHmac } from "node:crypto";
import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { Tenant } from "../support/git.ts";
import { documents, manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const tenant = (namespace: string) => Tenant.create(cluster, namespace);
const tend = (own: Tenant, ...args: string[]) => cluster.tend([...args, "-n", own.namespace]);

const variable = (name: string, value: unknown = 1) =>
  manifest("Variable", name, { values: { [name]: value } });
const taskBook = (name: string, steps: object[], spec: object = {}) =>
  manifest("TaskBook", name, { target: { nodes: ["n1"] }, drift: "ignore", steps, ...spec });
const writing = (path: string, content: string) => ({ file: { path, content } });
const variables = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [`${name}.yaml`, variable(name)]));

describe.concurrent("a commit", () => {
  test("runs only the TaskBooks whose inputs it changed, and is recorded", async ({ expect }) => {
    const own = await tenant("inputs");
    const origin = own.origin();
    const web = taskBook("web", [{ file: { path: own.path("web"), template: "web.j2" } }]);
    const first = origin.commit({
      "site/web.yaml": web,
      "site/db.yaml": taskBook("db", [writing(own.path("db"), "{{ pool }}")]),
      "site/templates/web.j2": "port {{ port }}",
      "site/port.yaml": variable("port", 80),
      "site/pool.yaml": variable("pool", 5),
      "elsewhere.yaml": "not: [a manifest",
    });
    expect(await own.add({ path: "site" })).toMatchObject({
      reason: "Synced",
      commit: first,
      objects: 4,
    });
    expect(readIfAny(own.path("web"))).toBe("port 80");

    origin.commit({ "site/web.yaml": `# A comment moves every line.\n\n${web}` });
    expect(await own.sync()).toMatchObject({ changed: [], runs: [] });
    const third = origin.commit({ "site/port.yaml": variable("port", 81) });
    expect(await own.sync()).toMatchObject({
      changed: ["Variable/port configured"],
      runs: ["web"],
    });
    expect(readIfAny(own.path("web"))).toBe("port 81");

    expect((await own.get("Variable", "port")).metadata).toMatchObject({
      repository: "inputs/infra",
      commit: third,
    });
    expect((await own.get("TaskBook", "web")).metadata.commit).toBe(first);
    const runs = (await own.list("Run")).map(({ spec, status }) => [
      spec.get("taskBook"),
      status!.get("commit"),
    ]);
    expect(runs.sort()).toEqual(
      [
        ["db", first],
        ["web", first],
        ["web", third],
      ].sort(),
    );

    origin.commit({ "site/templates/web.j2": "listen {{ port }}" });
    expect((await own.sync()).runs).toEqual(["web"]);
    expect(readIfAny(own.path("web"))).toBe("listen 81");
  });

  test("that cannot be had or read leaves the last good one, and deletes nothing", async ({
    expect,
  }) => {
    const own = await tenant("outage");
    const origin = own.origin();
    const good = origin.commit({ "site/a.yaml": variable("a"), "site/b.yaml": variable("b") });
    await own.add({ path: "site", prune: true });
    const kept = { status: "False", commit: good, changed: [] };

    renameSync(origin.folder, own.path("away"));
    expect(await own.sync()).toMatchObject({ ...kept, reason: "FetchFailed" });
    expect(await own.sync()).toMatchObject({ message: expect.stringContaining(origin.folder) });
    renameSync(own.path("away"), origin.folder);

    const heldCommit = origin.commit({
      "site/b.yaml": "kind: Variable\nspec: [1,\n",
      "site/c.yaml": variable("c"),
    });
    const broken = await own.sync();
    expect(broken).toMatchObject({ ...kept, reason: "Invalid", heldCommit });
    expect(broken.message).toMatch(/^site\/b\.yaml:\d+:\d+: /);

    origin.commit({ "site/b.yaml": taskBook("b", [{ fiel: {} }]) });
    expect((await own.sync()).message).toMatch(/^site\/b\.yaml:1:\d+: there is no module "fiel"/);
    origin.commit({ site: null });
    expect(await own.sync()).toMatchObject({
      ...kept,
      message: expect.stringContaining("no manifests"),
    });
    origin.commit({ "site/README.md": "", "site/a.yaml": "# nothing\n" });
    expect(await own.sync()).toMatchObject({
      ...kept,
      message: expect.stringContaining("no manifests"),
    });
    origin.git("branch", "--move", "trunk");
    expect(await own.sync()).toMatchObject({ ...kept, reason: "RefNotFound" });
    expect(await own.names("Variable")).toEqual(["a", "b"]);

    origin.git("branch", "main", good);
    expect(await own.sync()).toMatchObject({ reason: "Synced", commit: good });
    expect(await own.events()).toEqual([
      "git/synced",
      ...Array(6).fill("git/failed"),
      "git/recovered",
    ]);
  });

  test("that prunes more than half waits for the approval of that very commit", async ({
    expect,
  }) => {
    const own = await tenant("pruning");
    const origin = own.origin();
    origin.commit(variables("a", "b", "c", "d", "e", "f"));
    await own.add({ prune: true });
    origin.commit({ "d.yaml": null, "e.yaml": null, "f.yaml": null });
    expect((await own.sync()).changed).toHaveLength(3);

    const earlier = origin.commit({ "b.yaml": null, "c.yaml": null, ...variables("g") });
    expect(await own.sync()).toMatchObject({ reason: "AwaitingApproval", prunes: { length: 2 } });
    const later = origin.commit(variables("h"));
    expect(await own.sync("infra", earlier)).toMatchObject({
      reason: "AwaitingApproval",
      heldCommit: later,
    });
    await expect(own.sync("infra", earlier)).rejects.toThrow("does not await approval");
    expect(await own.names("Variable")).toEqual(["a", "b", "c"]);

    const held = await tend(own, "sync");
    const command = /run "tend (.*)"/.exec(held.stderr)![1]!;
    expect(held.status).toBe(1);
    expect((await ok(cluster.tend(command.split(" ")))).stdout).toContain(
      "variable/b in pruning deleted",
    );
    expect(await own.names("Variable")).toEqual(["a", "g", "h"]);
  });

  test("is followed through a force-push and a rewind, while a running job keeps its own", async ({
    expect,
  }) => {
    const own = await tenant("rewrites");
    const origin = own.origin();
    const waiting = {
      shell: `touch ${own.path("began")}; until [ -e ${own.path("go")} ]; do sleep 0.02; done`,
    };
    const record = { shell: `echo {{ lookup('file', 'word') }} >> ${own.path("words")}` };
    const book = taskBook("slow", [waiting, record], { target: { nodes: ["n2"] } });
    const base = origin.commit(variables("a"));
    origin.commit({ "slow.yaml": book, "files/word": "one" });
    await own.apply("Repository", "infra", { url: origin.folder, every: "200ms" });
    await expect.poll(() => readIfAny(own.path("began"))).toBe("");

    const amended = origin.commit({ "files/word": "two" }, "--amend");
    await expect.poll(async () => (await own.status())?.commit).toBe(amended);
    writeFileSync(own.path("go"), "");
    await expect.poll(() => readIfAny(own.path("words"))).toBe("one\ntwo\n");

    origin.git("reset", "--hard", base);
    expect(await own.sync()).toMatchObject({ reason: "Synced", commit: base });
    expect((await own.get("TaskBook", "slow")).metadata.repository).toBeUndefined();
    expect((await own.events()).filter((type) => type === "git/rewritten")).toHaveLength(2);
    expect(cluster.log("n1")).toContainEqual(
      expect.objectContaining({ repository: "rewrites/infra", event: "git/rewritten" }),
    );
  });

  test("is hastened by a webhook that proves its secret, and by no other", async ({ expect }) => {
    const own = await tenant("hooks");
    const origin = own.origin();
    origin.commit(variables("a"));
    await own.apply("Secret", "hook", { target: { nodes: [] }, values: { token: "sesame" } });
    await own.add({ webhookSecret: "hook" });
    const { endpoints } = toPlain(
      (await cluster.api.get({ kind: "Node", name: "n1" })).status!,
    ) as any;
    const body = JSON.stringify({ ref: "refs/heads/main" });
    const post = async (headers: Record<string, string>, name = "infra") =>
      (
        await fetch(`${endpoints.http}/hooks/repositories/hooks/${name}`, {
          method: "POST",
          headers,
          body,
        })
      ).status;
    const signed = (key: string) => ({
      "X-Hub-Signature-256": `sha256=${createHmac("sha256", key).update(body).digest("hex")}`,
    });

    for (const headers of [signed("sesame"), { "X-Gitlab-Token": "sesame" }]) {
      const commit = origin.commit();
      const refused = [
        post({}),
        post(signed("barley")),
        post({ "X-Gitlab-Token": "" }),
        post(headers, "other"),
      ];
      expect(await Promise.all(refused)).toEqual([401, 401, 401, 401]);
      expect((await own.status())?.commit).not.toBe(commit);
      expect(await post(headers)).toBe(202);
      await expect.poll(async () => (await own.status())?.commit).toBe(commit);
    }
  });
});

describe.concurrent("a Repository", () => {
  test("puts back what a person changes, and leaves its objects when it is deleted", async ({
    expect,
  }) => {
    const own = await tenant("hands");
    await own.apply("Variable", "a", { values: { a: 1 } });
    const commit = own.origin().commit(variables("a", "b"));
    await own.add({ prune: true });
    expect((await own.get("Variable", "a")).metadata).toMatchObject({ commit, generation: 1 });

    const { warnings } = await own.apply("Variable", "a", { values: { a: 2 } });
    await cluster.api.delete([{ kind: "Variable", namespace: "hands", name: "b" }], (it) =>
      warnings.push(it),
    );
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining("next sync puts it back")));
    expect((await own.get("Variable", "a")).metadata.commit).toBeUndefined();
    expect(await own.add({ prune: true, suspend: true })).toMatchObject({
      reason: "Suspended",
      changed: [],
    });
    await own.add({ prune: true });
    expect(await own.names("Variable")).toEqual(["a", "b"]);

    await own.apply("Variable", "a", { values: { a: 3 } });
    expect((await own.sync()).changed).toEqual(["Variable/a configured"]);
    expect(toPlain((await own.get("Variable", "a")).spec)).toEqual({ values: { a: 1 } });
    expect((await own.events()).at(-1)).toBe("git/restored");

    await cluster.api.delete([{ kind: "Repository", namespace: "hands", name: "infra" }]);
    expect((await own.list("Variable")).map(({ metadata }) => metadata.repository)).toEqual([
      undefined,
      undefined,
    ]);
  });

  test("takes nothing that another holds, nor what is outside its namespace unless widened", async ({
    expect,
  }) => {
    const own = await tenant("reach");
    const neighbour = await tenant("neighbour");
    own.origin("first").commit(variables("a"));
    await own.add({}, "first");
    const origin = own.origin();
    origin.commit({
      ...variables("a", "b"),
      "group.yaml": manifest("NodeGroup", "reached", { nodes: ["n1"] }),
      "other.yaml": manifest("Variable", { name: "c", namespace: "neighbour" }),
      "run.yaml": manifest("Run", "once", { taskBook: "web" }),
    });
    const messages = ({ problems = [] }) =>
      problems.map(({ at, message }) => `${at.file}: ${message}`);
    expect(messages(await own.add({}))).toEqual([
      expect.stringMatching(/^a.yaml: .* belongs to the Repository reach\/first/),
      expect.stringMatching(/^group.yaml: .* outside the namespace/),
      expect.stringMatching(/^other.yaml: .* outside the namespace/),
      expect.stringMatching(/^run.yaml: .* cannot be in git/),
    ]);
    expect(await own.names("Variable")).toEqual(["a"]);

    origin.commit({ "a.yaml": null, "run.yaml": null });
    expect(messages(await own.add({ allow: { namespaces: ["neighbour"] } }))).toHaveLength(1);
    expect((await own.add({ allow: { namespaces: "*", global: true } })).reason).toBe("Synced");
    expect(await neighbour.names("Variable")).toEqual(["c"]);
  });

  test("in git widens neither itself nor another, and cannot borrow a wider one", async ({
    expect,
  }) => {
    const own = await tenant("nested");
    const allow = { global: true };
    const [origin, url] = [own.origin(), own.path("child")];
    own.origin("child").commit(variables("c"));
    await own.apply("Repository", "wide", { url, apply: false, allow });
    origin.commit({ "child.yaml": manifest("Repository", "child", { url, allow }) });
    expect((await own.add({ prune: true })).message).toContain("cannot be widened from git");

    origin.commit({
      "child.yaml": manifest("Repository", "child", { url }),
      "self.yaml": manifest("Repository", "infra", { url: origin.folder, allow }),
      "wide.yaml": manifest("Repository", "wide", { url: origin.folder, allow }),
    });
    expect(await own.sync()).toMatchObject({
      changed: ["Repository/child created"],
      warnings: { length: 2 },
    });
    expect((await own.get("Repository", "infra")).spec.has("allow")).toBe(false);
    expect((await own.get("Repository", "wide")).spec.get("url")).toBe(url);
    await expect.poll(() => own.names("Variable")).toEqual(["c"]);
  });

  test("follows links that stay inside it, and refuses one that does not", async ({ expect }) => {
    const own = await tenant("links");
    const origin = own.origin();
    const book = taskBook("copy", [{ file: { path: own.path("copy"), source: "motd" } }]);
    origin.commit({ "site/copy.yaml": book, "shared/motd": "inside" });
    symlinkSync("../shared", join(origin.folder, "site/files"));
    origin.commit();
    expect((await own.add({ path: "site/copy.yaml" })).reason).toBe("Synced");

    writeFileSync(own.path("private"), "outside");
    origin.commit({ "shared/motd": null, "shared/.keep": "" });
    symlinkSync(own.path("private"), join(origin.folder, "shared/motd"));
    origin.commit();
    expect((await own.sync()).message).toBe(
      "shared/motd:1:1: this link leads out of the repository",
    );
    expect(readIfAny(own.path("copy"))).toBe("inside");
  });

  test("is waited for by apply, which says why it is not ready", async ({ expect }) => {
    const own = await tenant("ready");
    const input = manifest("Repository", "infra", { url: own.path("infra"), every: "1h" });
    const apply = () => cluster.tend(["apply", "-f", "-", "-n", "ready"], { input });
    expect(await apply()).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("cannot fetch"),
    });

    const origin = own.origin();
    const commit = origin.commit({ "a.yaml": taskBook("a", [{ log: "hello" }]) });
    expect((await ok(apply())).stdout).toContain(`is ready: main is at ${commit.slice(0, 10)}`);
    await own.sync();

    const broken = origin.commit({
      "a.yaml": taskBook("a", [{ log: "again" }]),
      "b.yaml": taskBook("b", [{ fail: "it broke" }], { dependsOn: ["a"] }),
    });
    const synced = await tend(own, "sync", "infra", "-o", "json");
    expect(synced.status).toBe(1);
    expect(JSON.parse(synced.stdout)).toMatchObject({
      repositories: [{ name: "infra", commit: broken }],
      objects: [
        { name: "a", action: "configured" },
        { name: "b", action: "created" },
      ],
      runs: [
        { taskBook: "a", status: "succeeded" },
        { taskBook: "b", status: "failed" },
      ],
    });
  });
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
