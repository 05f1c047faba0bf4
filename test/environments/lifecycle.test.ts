import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { Environments } from "../../apis/generated/tend/v1alpha/environments_pb.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { readConfig } from "../../client/config.ts";
import { channelWith, freshCluster } from "../operations/support.ts";
import { ok, ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { environment, record, resource, yardIn } from "../support/environments.ts";
import { Origin } from "../support/git.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--nodes", "2", "--store", "embedded");
const yard = () => yardIn(cluster.api);
const shop = environment("shop");

test("the example comes up, is copied and goes down, as its users would do it", async () => {
  const root = temporaryFolder();
  const text = async (...args: string[]) => (await ok(cluster.tend(args))).stdout;
  const example = ["staging", "taskbooks"].map((it) =>
    readFileSync(join(ROOT, `examples/environment/${it}.yaml`), "utf8"),
  );
  await cluster.apply(documents(...example).replace("/tmp/tend-example", root));
  expect(existsSync(join(root, "staging"))).toBe(false);

  expect(await text("env", "up", "staging")).toMatch(
    /\[3\/3\] api up \(api-\w+\)\nstaging: 3 Resources are up\n {2}https:\/\/staging.example.com\n$/,
  );
  await text("env", "create", "pr-7", "--from", "staging", "--var", "size=1.10");
  expect(await cluster.json(["env", "up", "pr-7"])).toMatchObject({
    phase: "succeeded",
    entrypoints: ["https://pr-7.example.com"],
    resources: expect.arrayContaining([expect.objectContaining({ name: "pr-7-api", phase: "up" })]),
  });
  const settings = readFileSync(join(root, "pr-7/api/settings.json"), "utf8");
  expect(settings).toContain(`"database": "${root}/pr-7/db"`);
  expect(settings).toContain('"size": 1.10');
  const again = await cluster.tend(["env", "create", "pr-7", "--from", "staging"]);
  expect(again).toMatchObject({ status: 2, stderr: expect.stringContaining("exists already") });

  expect(await text("env", "discover", "pr-7")).toMatch(/pr-7-db +up +healthy/);
  await text("env", "down", "pr-7", "--delete");
  expect(["pr-7", "staging"].map((it) => existsSync(join(root, it, "db")))).toEqual([false, true]);
  expect(await text("get", "environments")).toMatch(
    /^NAME.*\nstaging +up +healthy +3\/3 +in 7d[^\n]*\n$/,
  );
});

test("a plan shows each Resource's diff, says what it cannot know, and changes nothing", async () => {
  const { namespace, apply, up, folder, has, phases } = await yard();
  const path = `${folder}/{{ resource.name }}`;
  const book = (name: string, steps: object[]) =>
    apply(["TaskBook", name, { mode: "manual", target: { nodes: ["n1"] }, steps }]);
  await book("make", [{ file: { path, content: "{{ size }}\n" } }]);
  await book("unmake", [{ file: { path, state: "absent" } }]);
  const db = (size: string) => resource("db", [], { vars: { size } });
  await apply(
    environment("shop", { vars: { size: "small" } }),
    db("small"),
    resource("api", ["db"]),
  );
  const plan = (...flags: string[]) =>
    cluster.tend(["env", "plan", "shop", "-n", namespace, ...flags]);

  expect(await plan("--exit-code")).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(
      /^db would be provisioned\n[^]*\+small\n[^]*api would be provisioned \(its steps cannot be known until db is up\)\n$/,
    ),
  });
  expect([has("db"), await phases()]).toEqual([false, { db: "down", api: "down" }]);

  await up("shop");
  await apply(db("large"));
  expect((await plan()).stdout).toMatch(
    /-small\n +\+large\n[^]*api needs no Run \(if the outputs of db stay as they are\)/,
  );
  const { resources } = JSON.parse((await plan("--down", "-o", "json")).stdout);
  expect(resources).toMatchObject(
    ["api", "db"].map((name) => ({
      name,
      action: "destroy",
      plan: { nodes: { n1: { changed: 1 } } },
    })),
  );
  expect(has("db")).toBe(true);
});

describe("up", () => {
  test("goes in dependency order, side by side even on one node, and down goes in reverse", async () => {
    const { apply, lines, open, up, down, phases, events } = await yard();
    const held = { vars: { held: "both" } };
    await apply(
      shop,
      resource("web", ["api"]),
      resource("api", ["db", "cache", { external: "payments" }]),
      resource("db", [], held),
      resource("cache", [], held),
    );

    const coming = up("shop");
    await expect.poll(() => lines().sort()).toEqual(["make cache", "make db"]);
    expect(await phases()).toEqual({
      db: "provisioning",
      cache: "provisioning",
      api: "down",
      web: "down",
    });
    open("both");
    expect(await coming).toMatchObject({ phase: "succeeded", done: 4, total: 4 });
    expect(lines().slice(2)).toEqual(["make api", "make web"]);

    expect(await down("shop")).toMatchObject({ phase: "succeeded" });
    expect(lines().slice(4, 6)).toEqual(["unmake web", "unmake api"]);
    expect(lines().slice(6).sort()).toEqual(["unmake cache", "unmake db"]);
    expect(await events("resource/down")).toHaveLength(4);
    await down("shop");
    expect(lines()).toHaveLength(8);
  });

  test("has no more Runs at once than `parallel`, and can be cancelled", async () => {
    const { namespace, apply, lines, finish, phases } = await yard();
    const held = { vars: { held: "never" } };
    await apply(
      environment("shop", { parallel: 1 }),
      resource("a", [], held),
      resource("b", [], held),
    );
    const named = { namespace, name: "shop" };
    const { id } = await cluster.api.environments.up(named);
    await expect.poll(lines).toEqual(["make a"]);
    expect((await cluster.api.environments.up(named)).id).toBe(id);
    await expect(cluster.api.environments.down(named)).rejects.toThrow("it is being brought up");

    await cluster.api.environments.cancel(named);
    expect(await finish("shop", id)).toMatchObject({
      phase: "failed",
      message: "admin cancelled it",
    });
    expect(await phases()).toEqual({ a: "failed", b: "down" });
  });

  test("goes on past a failure where it can, and the next resumes there", async () => {
    const { namespace, apply, lines, open, up, phases } = await yard();
    await apply(
      shop,
      resource("db"),
      resource("api", ["db"], { vars: { broken: true } }),
      resource("web", ["api"]),
      resource("mail", ["db"]),
    );
    const failed = await cluster.tend(["env", "up", "shop", "-n", namespace]);
    expect(failed.status).toBe(1);
    expect(failed.stderr).toMatch(
      /shop did not come up: api failed \(on n1: .*\); not reached: web\n.*tend logs api-/,
    );
    expect(await phases()).toEqual({ db: "up", api: "failed", web: "down", mail: "up" });

    open("mended");
    expect(await up("shop")).toMatchObject({ phase: "succeeded" });
    expect(lines().slice(3)).toEqual(["make api", "make web"]);
  });

  test("provisions again only what would be given, or would read, something else", async () => {
    const { apply, lines, up } = await yard();
    const db = resource("db", [], { vars: { gives: "{{ edition }}" } });
    const variable = (name: string, values: object) => apply(["Variable", name, { values }]);
    const madeBy = async (options = {}) => {
      const before = lines().length;
      await up("shop", options);
      return lines().slice(before).join();
    };
    await variable("read", { edition: 1 });
    await apply(shop, db, resource("api", ["db"]), resource("mail"));
    await up("shop");

    await variable("unread", { other: 1 });
    await apply(resource("mail", [], { description: "Sends receipts" }));
    expect(await madeBy()).toBe("");
    await variable("read", { edition: 2 });
    expect(await madeBy()).toBe("make db,make api");
    await apply(resource("mail", [], { vars: { size: 2 } }));
    expect(await madeBy()).toBe("make mail");
    expect(await madeBy({ resources: ["api"], again: true })).toBe("make db,make api");
  });

  test("with the same id again does nothing twice", async () => {
    const { namespace, apply, finish, down, lines } = await yard();
    await apply(shop, resource("db"));
    const channel = channelWith(cluster, readConfig(cluster.config).credentials);
    const send = () =>
      channel.call(Environments.method.up, { namespace, name: "shop", id: "order-1" });
    await send();
    await finish("shop", "order-1");
    await down("shop");
    await send();
    expect(await finish("shop", "order-1")).toMatchObject({ phase: "succeeded" });
    expect(lines()).toEqual(["make db", "unmake db"]);
  });

  test("fails where a TaskBook has no nodes, rather than call that up", async () => {
    const { apply, up } = await yard();
    const nowhere = { mode: "manual", target: { selector: "site=none" }, steps: [{ log: "x" }] };
    await apply(shop, ["TaskBook", "make", nowhere], resource("db"));
    expect((await up("shop")).message).toContain("had no nodes to run on");
  });
});

describe("the record stays true to what was made", () => {
  test("a second up takes in what was edited while the first was under way", async () => {
    const { namespace, apply, lines, open, up } = await yard();
    await apply(shop, resource("db"), resource("api", ["db"], { vars: { held: "api" } }));
    const first = up("shop");
    await expect.poll(lines).toEqual(["make db", "make api"]);
    await apply(resource("db", [], { vars: { size: 2 } }));
    await cluster.api.environments.up({ namespace, name: "shop" });
    open("api");
    expect(await first).toMatchObject({ phase: "succeeded" });
    expect(lines()).toEqual(["make db", "make api", "make db"]);
  });

  test("a destroy gets the variables that it was made with, and its names cannot change", async () => {
    const { apply, up, down, lines, note } = await yard();
    const unmake = {
      mode: "manual",
      target: { nodes: ["n1"] },
      steps: [{ shell: note("{{ site }}") }],
    };
    const db = (spec: object) => resource("db", [], spec);
    await apply(
      shop,
      environment("other"),
      ["TaskBook", "unmake", unmake],
      db({ vars: { site: "eu" } }),
    );
    await up("shop");
    for (const change of [{ environment: "other" }, { alias: "store" }]) {
      await expect(apply(db(change))).rejects.toThrow("cannot change until it is down");
    }
    await apply(db({ vars: { site: "us" } }));
    await down("shop");
    expect(lines()).toEqual(["make db", "n1 eu"]);
    await apply(db({ environment: "other" }));
  });

  test("its Runs cannot be retried or reverted behind its back", async () => {
    const { apply, up, status } = await yard();
    await apply(shop, resource("db", [], { vars: { broken: true } }));
    await up("shop");
    const { run } = await status("Resource", "db");
    for (const sequel of ["retries", "reverts"]) {
      await expect(apply(["Run", "again", { taskBook: "make", [sequel]: run }])).rejects.toThrow(
        "whose record would be wrong",
      );
    }
  });

  test("what no node has begun needs no destroy, and what was destroyed is not up for the asking", async () => {
    const { apply, up, down, lines } = await yard();
    await apply(shop, resource("db"), record("legacy", { destroy: { taskBook: "unmake" } }));
    await cluster.api.pause({ kind: "Node", name: "n1" });
    const paused = await up("shop").finally(() => cluster.api.resume({ kind: "Node", name: "n1" }));
    expect([paused.phase, (await down("shop")).phase]).toEqual(["failed", "succeeded"]);
    expect(lines()).toEqual(["unmake legacy"]);
    for (let tries = 0; tries < 2; tries++)
      expect((await up("shop")).message).toContain("nothing provisions it");
    expect(await up("shop", { resources: ["legacy"], again: true })).toMatchObject({
      phase: "succeeded",
    });
  });

  test("a node that was given up on holds its Resource until it has reported", async () => {
    const { apply, up, down, lines, open, reaches, taskBook } = await yard();
    const [kind, name, make] = taskBook("make", { output: { id: 7 } });
    await cluster.apply(manifest("Config", "default", { runs: { unreachableAfter: "1s" } }));
    onTestFinished(() => cluster.apply(manifest("Config", "default")));
    await apply(
      shop,
      [kind, name, { ...make, target: { nodes: ["n2"] } }],
      resource("db", [], { vars: { held: "db" } }),
    );
    const coming = up("shop");
    await expect.poll(lines).toEqual(["make db"]);
    await cluster.dev("freeze", "n2");
    expect(await coming).toMatchObject({ phase: "failed" });
    expect((await down("shop")).message).toContain("n2 may still be at work");

    await cluster.dev("thaw", "n2");
    open("db");
    await reaches("db", { phase: "failed", outputs: { id: 7 } });
    expect(await down("shop")).toMatchObject({ phase: "succeeded" });
    expect(lines()).toEqual(["make db", "unmake db"]);
  });

  test("a copy can destroy nothing of the original's", async () => {
    const { namespace, apply, lines, list } = await yard();
    const prod = environment("shop", { protected: true, expires: "2020-01-01T00:00:00Z" });
    await apply(prod, record("db", { destroy: { taskBook: "unmake" } }), record("shop-db"));
    await ok(cluster.tend(["env", "create", "pr", "--from", "shop", "-n", namespace]));
    const copies = [...(await list("Environment")), ...(await list("Resource"))].filter(
      ({ name }) => name.startsWith("pr"),
    );
    expect(copies.map(({ name }) => name).sort()).toEqual(["pr", "pr-db", "pr-shop-db"]);
    expect(JSON.stringify(copies.map(({ spec }) => spec))).not.toMatch(/destroy|expires|protected/);
    await ok(cluster.tend(["env", "down", "pr", "--delete", "-n", namespace]));
    expect(lines()).toEqual([]);
  });

  test("a new expiry counts from its edit, and protection stops a teardown", async () => {
    const { apply, up, down, lines, open, status, reaches } = await yard();
    const destroy = { taskBook: "unmake", vars: { held: "api" } };
    await apply(shop, resource("db"), resource("api", ["db"], { destroy }));
    await up("shop");
    const editedAt = Date.now();
    await apply(environment("shop", { expires: "1h" }));
    await reaches("shop", { expiresAt: expect.any(String) }, "Environment");
    expect(Date.parse((await status("Environment", "shop")).expiresAt)).toBeGreaterThanOrEqual(
      editedAt + 3_600_000,
    );

    const going = down("shop");
    await expect.poll(lines).toContain("unmake api");
    await apply(environment("shop", { protected: true }));
    open("api");
    expect(await going).toMatchObject({
      phase: "failed",
      message: "it has been protected meanwhile",
    });
    expect(lines()).not.toContain("unmake db");
  });

  test("git prunes a Resource once it is down and not needed, and says why not yet", async () => {
    const { namespace, apply, up, down, list, remove } = await yard();
    const origin = new Origin(temporaryFolder());
    const written = (...objects: [string, string, object, object?][]) => ({
      "shop.yaml": documents(...objects.map(([kind, name, spec]) => manifest(kind, name, spec))),
    });
    const sync = async () =>
      (await cluster.api.repositories.sync({ namespace, name: "infra" })).status;
    const others = ["a", "b", "c"].map((name) => record(name));
    origin.commit(written(shop, ...others, resource("db"), resource("api", ["db"])));
    await apply(["Repository", "infra", { url: origin.folder, prune: true }]);
    await sync();
    await up("shop");

    origin.commit(written(shop, ...others, resource("api")));
    expect((await sync()).warnings).toEqual([
      expect.stringMatching(/"db".* has left git.*it is not down/),
    ]);
    await down("shop", { resources: ["db"] });
    await sync();
    expect((await list("Resource")).map(({ name }) => name)).not.toContain("db");
    await remove("Repository/infra");
  });
});

describe("outputs", () => {
  const book = (name: string, steps: object[], nodes = ["n1"]) =>
    ["TaskBook", name, { mode: "manual", target: { nodes }, steps }] as [string, string, object];

  test("reach dependants and the destroy as they were, and are never taken for templates", async () => {
    const { namespace, apply, up, down, folder, status } = await yard();
    const write = (content: string) => [
      { file: { path: `${folder}/{{ resource.name }}`, content } },
    ];
    await apply(
      shop,
      book("make", [
        { command: { argv: ["printf", "%s%s 6 * 7 }}", "{", "{"] }, register: "said" },
        {
          output: { text: "{{ said.stdout }}", big: 12345678901234567890n, odd: { $number: "x" } },
        },
      ]),
      book("use", write("{{ outputs.db.text }} {{ outputs.db.big }}")),
      book("unmake", write("{{ resource.outputs.text | default('none') }}")),
      resource("db"),
      resource("api", ["db"], { provision: { taskBook: "use" }, destroy: null }),
    );
    await up("shop");
    expect(readFileSync(`${folder}/api`, "utf8")).toBe("{{ 6 * 7 }} 12345678901234567890");
    const shown = await cluster.api.get({ kind: "Resource", namespace, name: "db" });
    expect(shown.status?.get("outputs")).toEqual(
      mapFromPlain({ text: "{{ 6 * 7 }}", big: 12345678901234567890n, odd: { $number: "x" } }),
    );
    await down("shop");
    expect(readFileSync(`${folder}/db`, "utf8")).toBe("{{ 6 * 7 }}");
    expect(await status("Resource", "db")).not.toHaveProperty("outputs");
  });

  test("of several nodes are merged, and must not contradict each other", async () => {
    const { apply, up, status } = await yard();
    const both = (output: object) => book("make", [{ output }], ["n1", "n2"]);
    await apply(shop, both({ port: 80, by: "{{ {node.name: 1} }}" }), resource("db"));
    await up("shop");
    expect((await status("Resource", "db")).outputs).toEqual({ port: 80, by: { n1: 1, n2: 1 } });
    await apply(both({ host: "{{ node.name }}" }));
    expect((await up("shop")).message).toContain('n2 gives the output "host" another value');
  });

  test("may not hold a secret", async () => {
    const { apply, up, list } = await yard();
    await apply(
      shop,
      ["Secret", "db", { target: { all: true }, values: { password: "hunter2-hunter2" } }],
      book("make", [{ output: { url: "db://app:{{ secrets.db.password }}@db" } }]),
      resource("db"),
    );
    expect((await up("shop")).message).toContain('the output "url" holds a secret');
    const shown = await Promise.all(["Resource", "Run", "Event"].map((kind) => list(kind)));
    expect(JSON.stringify(shown)).not.toContain("hunter2");
  });
});

describe("between Environments", () => {
  const both = [
    environment("base"),
    resource("dns", [], { environment: "base" }),
    shop,
    resource("api", ["dns"]),
  ];

  test("what is needed must be up first, and stays up while it is needed", async () => {
    const { namespace, apply, up, down } = await yard();
    await apply(...both);
    await expect(up("shop")).rejects.toThrow(
      'api needs dns of the Environment "base", which is not up',
    );
    await up("base");
    await up("shop");
    expect(await cluster.tend(["env", "down", "base", "-n", namespace])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('the Environment "shop" depends on it (api -> dns)'),
    });
    await down("shop");
    expect(await down("base")).toMatchObject({ phase: "succeeded" });
  });

  test("an expiry waits for its dependants, and then brings it down", async () => {
    const { apply, up, down, reaches, lines } = await yard();
    await apply(...both);
    await up("base");
    await up("shop");
    await apply(environment("base", { expires: "1ms" }));
    await reaches(
      "base",
      { phase: "up", hindrance: expect.stringContaining("depends on it") },
      "Environment",
    );
    await down("shop");
    await reaches("base", { phase: "down" }, "Environment");
    expect(lines().slice(2)).toEqual(["unmake api", "unmake dns"]);
  });

  test("an expiry whose destroy fails is not tried for ever", async () => {
    const { apply, up, reaches, lines } = await yard();
    const destroy = { taskBook: "unmake", vars: { broken: true } };
    await apply(environment("shop", { expires: "300ms" }), resource("db", [], { destroy }));
    await up("shop");
    await reaches(
      "shop",
      { phase: "failed", hindrance: expect.stringContaining("db failed") },
      "Environment",
    );
    expect(lines()).toEqual(["make db", "unmake db"]);
  });
});

describe("is refused:", () => {
  test.each([
    ["a cycle", [resource("db", ["web"])], "it makes a cycle: db -> web -> api -> db"],
    ["a need of itself", [resource("db", ["db"])], "cycle: db -> db"],
    [
      "an unknown need",
      [resource("db", ["disk"])],
      'no Resource "disk" (web -> api -> db -> disk)',
    ],
    [
      "an unknown Environment",
      [resource("x", [], { environment: "shoq" })],
      'no Environment "shoq"',
    ],
    [
      "an unknown TaskBook",
      [resource("x", [], { destroy: { taskBook: "gone" } })],
      'TaskBook "gone"',
    ],
    ["an alias that is taken", [resource("x", [], { alias: "db" })], 'is "db" too'],
    [
      "a TaskBook with no mode",
      [["TaskBook", "unmake", { target: { all: true }, steps: [] }]],
      "must state its mode",
    ],
    [
      "a destroy that would run when applied",
      [["TaskBook", "unmake", { mode: "continuous", target: { all: true }, steps: [] }]],
      "must state its mode as manual",
    ],
    [
      "Environments that need each other",
      [
        environment("base"),
        record("dns", { environment: "base", dependsOn: "db" }),
        resource("cdn", ["dns"]),
      ],
      "cycle of Environments: base -> shop -> base",
    ],
  ])("%s", async (_, objects, message) => {
    const { apply } = await yard();
    await apply(shop, resource("db"), resource("api", ["db"]), resource("web", ["api"]));
    await expect(apply(...objects)).rejects.toThrow(message);
  });

  test("deleting what is up, or needed, and bringing down what is protected or in use", async () => {
    const { apply, up, down, remove } = await yard();
    await apply(environment("shop", { protected: true }), resource("db"), resource("api", ["db"]));
    await up("shop");
    await expect(down("shop")).rejects.toThrow("it is protected");
    await apply(shop);
    await expect(down("shop", { resources: ["db"] })).rejects.toThrow(
      "api is not down, and needs db",
    );
    await expect(remove("Resource/api")).rejects.toThrow("would be forgotten");
    await expect(remove("TaskBook/unmake")).rejects.toThrow('it is the "destroy" of');
    await down("shop");
    await expect(remove("Resource/db")).rejects.toThrow('"api" depends on it');
    await expect(remove("Environment/shop")).rejects.toThrow('it holds the Resource "api"');
    expect(await remove("Environment/shop", "Resource/db", "Resource/api")).toHaveLength(3);
  });

  test("a mistake, at its line", async () => {
    const input = documents(
      manifest("Environment", "typo"),
      "apiVersion: v1alpha\nkind: Resource\nmetadata: {name: typo}\nspec:\n  environment: typo\n  dependsOn: [nothing]\n",
    );
    const { status, stderr } = await cluster.tend(["apply", "-f", "-"], { input });
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/:8:14: .*typo -> nothing[^]*\{external: nothing\}/),
    ]);
  });
});

test("a restore keeps what is up, and starts nothing that was under way", async () => {
  const { namespace, apply, up, lines, open } = await yard();
  await apply(
    shop,
    resource("db", [], { vars: { gives: "kept" } }),
    resource("api", ["db"], { vars: { held: "api" } }),
    resource("web", ["api"]),
  );
  const coming = up("shop");
  await expect.poll(lines).toContain("make api");
  const file = join(temporaryFolder(), "backup");
  await ok(cluster.tend(["backup", file]));
  await cluster.api.environments.cancel({ namespace, name: "shop" });
  await coming;
  open("api");

  const restored = await freshCluster("--nodes", "1", "--store", "embedded");
  await ok(restored.tend(["restore", file]));
  const statusOf = async (kind: string, name: string) =>
    (await restored.api.get({ kind, namespace, name })).status;
  await expect.poll(async () => (await statusOf("Resource", "api"))?.get("phase")).toBe("failed");
  await expect
    .poll(async () => (await statusOf("Environment", "shop"))?.get("phase"))
    .toBe("failed");
  expect((await statusOf("Resource", "db"))?.get("outputs")).toEqual(new Map([["gave", "kept"]]));
  await ok(restored.tend(["resume"]));
  await ok(restored.tend(["env", "up", "shop", "-n", namespace]));
  expect(lines()).toEqual(["make db", "make api", "make api", "make web"]);
});
