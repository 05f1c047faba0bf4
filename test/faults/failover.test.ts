import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { writeConfig } from "../../client/config-writing.ts";
import { readConfig } from "../../client/config.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { effort } from "../support/effort.ts";
import { documents, manifest, object } from "../support/manifests.ts";

const NODES = ["n1", "n2", "n3"];
const PROMISED_MS = 10_000;
const cluster = useCluster();

/** Writes Variables one after another, through the victim first, noting which were acknowledged. */
function keepWriting(endpoints: string[], round: string) {
  const client = cluster.client(endpoints);
  const acknowledged: string[] = [];
  let isStopped = false;
  const writing = (async () => {
    for (let count = 0; !isStopped && count < 5000; count++) {
      const name = `${round}-${count}`;
      const variable = object("Variable", name, {}, { labels: { round } });
      await client.create(variable).then(
        () => acknowledged.push(name),
        // An unknown outcome is allowed. Being refused for a write of its own is not.
        (error) => expect(error.code).toMatch(/NoQuorum|Unreachable/),
      );
    }
  })();
  const stop = () => {
    isStopped = true;
    return writing;
  };
  return { acknowledged, stop };
}

async function keepWatching(endpoints: string[], round: string) {
  const client = cluster.client(endpoints);
  const query = { kind: "Variable", selector: `round=${round}` };
  const { resourceVersion } = await client.list(query);
  const seen: string[] = [];
  const end = new AbortController();
  const watching = (async () => {
    for await (const event of client.watch({ ...query, resourceVersion }, end.signal)) {
      seen.push(`${event.type} ${event.object.metadata.name}`);
    }
  })();
  onTestFinished(() => {
    end.abort();
    return watching;
  });
  return seen;
}

const ROLES = ["leader", "follower"];
const KILL = { fault: "kill", remedy: "start" };
const FREEZE = { fault: "freeze", remedy: "thaw" };

describe.each([KILL, FREEZE])("$fault", ({ fault, remedy }) => {
  test.each(effort(["leader"], ROLES))("the %s, and the other two carry on", async (role) => {
    const round = `${fault}-${role}`;
    const leader = await cluster.leader();
    const victim = role === "leader" ? leader : NODES.find((node) => node !== leader)!;
    const others = NODES.filter((node) => node !== victim);
    const endpoints = [victim, ...others].map((node) => cluster.endpoint(node));
    const victimFirst = join(cluster.folder, `${round}.yaml`);
    writeConfig(victimFirst, endpoints, readConfig(cluster.config).credentials);
    const marker = (node: string) => join(cluster.folder, `${round}.${node}`);
    const step = { file: { path: marker("{{ node.name }}"), content: "done" } };

    const seen = await keepWatching(endpoints, round);
    const writer = keepWriting(endpoints, round);
    await expect.poll(() => seen.length).toBeGreaterThan(3);
    await cluster.dev(fault, victim);
    const struckAt = performance.now();

    const deaths = others.map(async (node) => {
      const client = cluster.client([cluster.endpoint(node)]);
      await expect.poll(() => cluster.health(victim, client)).toBe("dead");
      return performance.now() - struckAt;
    });
    const input = documents(
      manifest("NodeGroup", round, { nodes: others }),
      manifest("TaskBook", round, { target: { groups: [round] }, steps: [step] }),
    );
    const applied = await cluster.tend(["apply", "-f", "-"], {
      input,
      env: { TEND_CONFIG: victimFirst },
    });
    expect(applied).toMatchObject({ status: 0, stderr: "" });
    expect(applied.elapsedMs).toBeLessThan(PROMISED_MS);
    expect(others.map(marker).map(readIfAny)).toEqual(["done", "done"]);
    expect(Math.max(...(await Promise.all(deaths)))).toBeLessThan(PROMISED_MS);

    const before = writer.acknowledged.length;
    await expect.poll(() => writer.acknowledged.length).toBeGreaterThan(before);
    await cluster.apply(manifest("NodeGroup", round, { nodes: NODES }));
    await writer.stop();
    await cluster.dev(remedy, victim);

    // It catches up, both as a control peer and as a node.
    await expect.poll(() => readIfAny(marker(victim))).toBe("done");
    await expect.poll(() => cluster.health(victim)).toBe("alive");
    const stored = await cluster.names(
      "variables",
      "-l",
      `round=${round}`,
      "--endpoint",
      endpoints[0]!,
    );
    expect(stored).toEqual(expect.arrayContaining(writer.acknowledged));
    await expect.poll(() => seen.toSorted()).toEqual(stored.map((name) => `added ${name}`));
    const inOrder = writer.acknowledged.map((name) => `added ${name}`);
    expect(seen.filter((event) => inOrder.includes(event))).toEqual(inOrder);

    const { items } = await cluster.json(["get", "events", "-n", "system"]);
    const news = items.filter(({ spec }) => spec.node === victim).map(({ spec }) => spec.type);
    expect(news.slice(news.lastIndexOf("node/dead"))).toContain("node/recovered");
    expect(news).toContain("node/dead");
  });
});

test.each(effort([KILL], [KILL, FREEZE]))(
  "with two of three gone ($fault), writes name the lost quorum",
  async ({ fault, remedy }) => {
    await Promise.all(["n1", "n2"].map((node) => cluster.dev(fault, node)));

    const input = manifest("Variable", `after-${fault}`);
    const refused = await cluster.tend(["apply", "-f", "-"], { input });
    expect(refused.status).toBe(1);
    expect(refused.stderr).toMatch(/lost quorum/);
    expect(refused.elapsedMs).toBeLessThan(PROMISED_MS);

    const [read, status] = await Promise.all([
      cluster.tend(["get", "nodes"]),
      cluster.tend(["status"]),
    ]);
    expect(read).toMatchObject({ status: 0, stderr: expect.stringContaining("last knew") });
    expect(status.status).toBe(1);
    expect(status.stdout).toMatch(/has lost quorum; 1 of 3 voters answer/);

    await Promise.all(["n1", "n2"].map((node) => cluster.dev(remedy, node)));
    await cluster.dev("up");
    expect((await cluster.apply(input)).objects).toMatchObject([{ action: "created" }]);
  },
);
