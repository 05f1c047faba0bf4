import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { NodeSecrets } from "../../apis/generated/tend/v1alpha/secrets_pb.ts";
import { useCluster } from "../support/cluster.ts";
import { book, diary } from "../support/fleet.ts";
import { documents, manifest, object } from "../support/manifests.ts";
import { channelWith, codeOf, workerOf } from "./support.ts";

const cluster = useCluster("--nodes", "3", "--store", "embedded");
const inShop = (args: string[], input?: string) => cluster.tend(["-n", "shop", ...args], { input });
const apply = (...manifests: string[]) => inShop(["apply", "-f", "-"], documents(...manifests));
const permit = (...nodes: string[]) =>
  cluster.apply(manifest("Namespace", "shop", { nodes: { nodes } }));

describe("a Namespace", () => {
  beforeAll(() => permit("n2"));

  test("starts with no nodes, and says so", async () => {
    await cluster.apply(manifest("Namespace", "bare"));
    const { note, lines } = diary();
    const input = book("any", { steps: [{ shell: note("ran") }] });
    const applied = await cluster.tend(["apply", "-n", "bare", "-f", "-"], { input });
    expect(applied.stderr).toContain("targets no node that its namespace may use");
    const exec = await cluster.tend(["exec", "-n", "bare", "--all", "--", "true"]);
    expect(exec).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("may not use the node"),
    });
    expect(lines()).toEqual([]);
  });

  test("binds runs, plans and exec, and hides the other nodes from templates", async () => {
    const { note, lines } = diary();
    const input = book("all", {
      mode: "manual",
      steps: [{ shell: note("{{ nodes | list | join }}") }],
    });
    await apply(input);
    await inShop(["run", "all"]);
    expect(lines()).toEqual(["n2 n2"]);
    const nodesOf = async (args: string[], text?: string) =>
      Object.keys(JSON.parse((await inShop(["-o", "json", ...args], text)).stdout).runs[0].nodes);
    expect(await nodesOf(["exec", "--all", "--", "true"])).toEqual(["n2"]);
    expect(await nodesOf(["plan", "-f", "-"], book("planned", { steps: [{ log: "x" }] }))).toEqual([
      "n2",
    ]);

    for (const refused of [
      inShop(["exec", "--nodes", "n1", "--", "true"]),
      inShop(["run", "all", "--nodes", "n1"]),
      apply(book("named", { target: { nodes: ["n2", "n3"] }, steps: [{ log: "x" }] })),
    ]) {
      expect((await refused).status).toBe(2);
    }
  });

  test("binds delegation, and once", async () => {
    const { note, lines } = diary();
    for (const [name, step] of Object.entries({
      sent: { node: "n1" },
      shared: { node: "n1", once: true },
    })) {
      expect((await apply(book(name, { steps: [{ shell: note("ran"), ...step }] }))).status).toBe(
        1,
      );
    }
    expect(lines()).toEqual([]);
  });

  test("binds Beacons, computed Variables, CronJobs and Triggers", async () => {
    const { note, who } = diary();
    const all = { all: true };
    await apply(
      manifest("Beacon", "look", {
        target: all,
        every: "200ms",
        event: "x",
        check: { shell: note("looked") },
      }),
      manifest("Variable", "facts", { computed: { made: { shell: note("computed") } } }),
      manifest("CronJob", "job", {
        schedule: "@yearly",
        target: all,
        steps: [{ shell: note("scheduled") }],
      }),
      manifest("Trigger", "react", { event: "poke", steps: [{ shell: note("triggered") }] }),
    );
    expect((await inShop(["explain", "made", "--node", "n1"])).stderr).toContain(
      "may not use the node n1",
    );
    await inShop(["explain", "made", "--node", "n2"]);
    await cluster.api.follow(await cluster.api.runCronJob({ namespace: "shop", name: "job" }));
    for (const node of ["n1", "n2"])
      await cluster.api.emit({ namespace: "shop", type: "poke", node });
    await expect.poll(() => who("triggered")).toEqual(["n2"]);
    await expect.poll(() => who("looked").length).toBeGreaterThan(2);
    for (const word of ["looked", "computed", "scheduled", "triggered"])
      expect(new Set(who(word)), word).toEqual(new Set(["n2"]));
  });

  test("that loses a node cannot reach it by a retry or a revert, and one that gains it converges there", async () => {
    const { note, who, folder } = diary();
    await apply(book("kept", { steps: [{ shell: note("kept") }] }));
    await permit("n2", "n3");
    await expect.poll(() => who("kept")).toEqual(["n2", "n3"]);

    const steps = [
      { file: { path: `${folder}/{{ node.name }}`, content: "made" } },
      { shell: `${note("tried")}; false` },
    ];
    await apply(book("flawed", { mode: "manual", steps }));
    const { name } = JSON.parse((await inShop(["run", "flawed", "-o", "json"])).stdout).runs[0];
    await permit("n2");
    for (const verb of ["retry", "revert"]) {
      const { nodes } = JSON.parse((await inShop([verb, name, "-o", "json"])).stdout).runs[0];
      expect(nodes.n3, verb).toMatchObject({
        status: "untouched",
        problem: { message: expect.stringContaining("may not use") },
      });
    }
    expect(who("tried").sort()).toEqual(["n2", "n2", "n3"]);
    expect(readFileSync(`${folder}/n3`, "utf8")).toBe("made");
  });
});

describe("a node's certificate", () => {
  test("gets no database secret by reporting itself as a database node", async () => {
    await cluster.apply(
      documents(
        manifest("NodeGroup", "db", { selector: "role=db" }),
        manifest("Secret", "db", {
          target: { groups: ["db"], selector: "role=db" },
          values: { password: "of-the-database" },
        }),
        manifest(
          "Secret",
          { name: "till", namespace: "shop" },
          { target: { all: true }, values: { pin: "of-the-shop" } },
        ),
      ),
    );
    const web = channelWith(cluster, await workerOf(cluster, "web", { role: "web" }));
    const db = channelWith(cluster, await workerOf(cluster, "db", { role: "db" }));
    const claims = {
      role: "db",
      labels: { role: "db" },
      groups: ["db"],
      hostname: "db",
      name: "db",
    };
    await web.call(Agents.method.describe, { version: "1", facts: JSON.stringify(claims) });

    expect((await db.call(NodeSecrets.method.read, { namespace: "default" })).views).toContain(
      "of-the-database",
    );
    expect((await web.call(NodeSecrets.method.read, { namespace: "default" })).views).not.toContain(
      "of-the-database",
    );
    expect(await codeOf(web.call(NodeSecrets.method.read, { namespace: "shop" }))).toBe("Refused");
    expect((await cluster.json(["get", "node", "web"])).metadata.labels).toEqual({ role: "web" });
    expect((await cluster.json(["get", "nodegroup", "db"])).status.members).toEqual(["db"]);
  });

  test("cannot take, read or report another node's work", async () => {
    const { latch, open } = diary();
    const impostor = channelWith(cluster, await workerOf(cluster, "impostor"));
    const spec = { taskBook: "slow", target: { nodes: ["n3"] }, steps: [{ shell: latch("go") }] };
    await cluster.api.create(object("Run", "theirs", spec));
    const job = "default/theirs";
    const reported: string[] = [];
    const following = cluster.api.follow(
      { namespace: "default", name: "theirs" },
      ({ node, report }) => reported.push(`${node} ${report.status}`),
    );
    await expect.poll(() => reported).toContain("n3 running");

    expect(
      (await impostor.stream(Agents.method.attach, { facts: "{}" }).next()).value,
    ).toMatchObject({ jobs: [] });
    expect((await impostor.call(Agents.method.claim, { job, attempt: "a" })).outcome).toEqual({
      case: undefined,
    });
    await impostor.call(Agents.method.reportProgress, { job, node: "n3", step: "forged" });
    await impostor.call(Agents.method.reportResult, {
      job,
      report: { status: "failed", steps: "[]" },
    });
    const plea = JSON.stringify({ kind: "away", withinMs: 1000 });
    expect(await codeOf(impostor.call(Agents.method.coordinate, { job, plea }))).toBe("Expired");
    expect(
      await codeOf(
        impostor.call(Agents.method.raise, {
          taskBook: "default/slow",
          type: "drift/repaired",
          data: "{}",
        }),
      ),
    ).toBe("Refused");

    open("go");
    const { status, nodes } = await following;
    expect([status, Object.keys(nodes)]).toEqual(["succeeded", ["n3"]]);
  });
});
