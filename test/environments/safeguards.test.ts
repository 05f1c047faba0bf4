import { describe, expect, onTestFinished, test } from "vitest";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { environment, record, resource, yardIn } from "../support/environments.ts";
import { Origin } from "../support/git.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--nodes", "2", "--store", "embedded");
const yard = () => yardIn(cluster.api);
const shop = environment("shop");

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
