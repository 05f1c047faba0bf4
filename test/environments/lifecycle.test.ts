import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Environments } from "../../apis/generated/tend/v1alpha/environments_pb.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { readConfig } from "../../client/config.ts";
import { channelWith, freshCluster } from "../operations/support.ts";
import { ok, ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { environment, resource, yardIn } from "../support/environments.ts";
import { documents } from "../support/manifests.ts";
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
