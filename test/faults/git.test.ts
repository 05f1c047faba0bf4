import { expect, test } from "vitest";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { Tenant } from "../support/git.ts";
import { killAt } from "../support/killing.ts";
import { documents, manifest } from "../support/manifests.ts";

const NODES = ["n1", "n2", "n3"];
const COUNT = 2000;
const FILES = 20;
const cluster = useCluster();

function variables(round: number) {
  const fileOf = (file: number) =>
    Array.from({ length: COUNT / FILES }, (_, index) => file * (COUNT / FILES) + index).map(
      (number) => manifest("Variable", `v${number}`, { values: { [`v${number}`]: round } }),
    );
  return Object.fromEntries(
    Array.from({ length: FILES }, (_, file) => [`${100 + file}.yaml`, documents(...fileOf(file))]),
  );
}

test("a commit of 2,000 objects takes effect whole though the leader is killed halfway, and no run sees half", async () => {
  const own = await Tenant.create(cluster, "large");
  const origin = own.origin();
  const steps = [{ shell: `echo {{ v0 }}-{{ v1000 }}-{{ v${COUNT - 1} }} >> ${own.path("seen")}` }];
  origin.commit({
    ...variables(0),
    "reader.yaml": manifest("TaskBook", "reader", { target: { all: true }, steps }),
  });
  expect(await own.add({})).toMatchObject({ reason: "Synced", objects: COUNT + 1 });

  let resumedAt: number | undefined;
  // The kill can land after the last write, which proves less, so it is then tried again.
  for (let round = 1; round <= 4 && resumedAt === undefined; round++) {
    const leader = await cluster.leader();
    const others = NODES.filter((node) => node !== leader);
    const { killed } = await killAt(
      cluster,
      leader,
      "state/head/",
      (head) => JSON.parse(head).done > 0,
    );
    const commit = origin.commit(variables(round));

    const follower = new Tenant(
      cluster.client([cluster.endpoint(others[0]!)]),
      cluster.folder,
      "large",
    );
    const { status, changes } = await follower.api.repositories.sync({
      namespace: "large",
      name: "infra",
    });
    await killed;
    expect([status.commit, changes.length]).toEqual([commit, COUNT]);
    expect(
      new Set((await follower.list("Variable")).map(({ metadata }) => metadata.commit)),
    ).toEqual(new Set([commit]));
    expect((await follower.events()).filter((type) => type === "git/synced")).toHaveLength(
      round + 1,
    );

    await expect.poll(() => readIfAny(own.path("seen"))).toContain(`${round}-${round}-${round}`);
    resumedAt = others.flatMap((node) => cluster.log(node)).find(({ done }) => done > 0)?.done;
    if (resumedAt === undefined) await cluster.dev("start", leader);
  }
  expect(resumedAt).toBeLessThan(COUNT);
  expect(readIfAny(own.path("seen"))).toMatch(/^(?:(\d)-\1-\1\n)+$/);

  origin.commit({ "one.yaml": manifest("Variable", "one") });
  expect((await own.sync()).changed).toEqual(["Variable/one created"]);
}, 180_000);
