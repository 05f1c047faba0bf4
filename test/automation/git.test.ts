import { createHmac } from "node:crypto";
import { once } from "node:events";
import { renameSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { taskBook, Tenant, variable, variables, writing } from "../support/git.ts";
import { manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");
const tenant = (namespace: string) => Tenant.create(cluster, namespace);
const tend = (own: Tenant, ...args: string[]) => cluster.tend([...args, "-n", own.namespace]);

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
    expect((await own.status())?.problems?.[0]?.remedy).toContain("Its latest branches: trunk.");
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
    ) as { endpoints: { http: string } };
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

  test("that hangs is given up by apply, and holds up neither another nor its own correction", async ({
    expect,
    onTestFinished,
  }) => {
    const own = await tenant("hanging");
    const server = createServer((socket) => socket.resume());
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const input = manifest("Repository", "infra", {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/x`,
    });
    const applied = await cluster.tend(
      ["apply", "-f", "-", "-n", "hanging", "--timeout", "200ms"],
      { input },
    );
    expect(applied).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("not ready after 200ms"),
    });

    own.origin("other").commit(variables("a"));
    own.origin().commit(variables("b"));
    expect((await own.add({}, "other")).reason).toBe("Synced");
    expect(await own.status()).toBeUndefined();
    expect((await own.add({})).reason).toBe("Synced");
    expect(await own.events()).toEqual(["git/synced", "git/synced"]);
  });

  test("holds Secrets and CronJobs as it does any object", async ({ expect }) => {
    const own = await tenant("kinds");
    const origin = own.origin();
    const secret = (user: string) =>
      manifest("Secret", "db", {
        target: { all: true },
        values: { user },
        generate: { password: {} },
      });
    const steps = [writing(own.path("login"), "{{ secrets.db.user }} {{ secrets.db.password }}")];
    origin.commit({ "db.yaml": secret("first"), "login.yaml": taskBook("login", steps) });
    await own.add({});
    const password = readIfAny(own.path("login"))!.split(" ")[1];

    origin.commit({ "db.yaml": `# moved\n${secret("first")}` });
    expect(await own.sync()).toMatchObject({ changed: [], runs: [] });
    const cronJob = {
      schedule: "* * * * * *",
      target: { nodes: ["n1"] },
      steps: [{ log: "tick" }],
    };
    const commit = origin.commit({
      "db.yaml": secret("second"),
      "tick.yaml": manifest("CronJob", "tick", cronJob),
    });
    expect((await own.sync()).runs).toEqual(["login"]);
    expect(readIfAny(own.path("login"))).toBe(`second ${password}`);
    const scheduled = async () => (await own.list("Run")).find(({ spec }) => spec.has("cronJob"));
    await expect.poll(async () => (await scheduled())?.status?.get("commit")).toBe(commit);
    await own.add({ suspend: true });
    await cluster.api.delete([{ kind: "CronJob", namespace: "kinds", name: "tick" }]);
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
