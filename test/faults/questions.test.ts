import { expect, test } from "vitest";
import { freshCluster } from "../operations/support.ts";
import { object } from "../support/manifests.ts";

test("a question waits for a node that is out of touch only for a moment", async () => {
  const cluster = await freshCluster("--nodes", "2", "--store", "embedded");
  const patient = { gossip: { probeInterval: "5s" } };
  await cluster.api.apply({ objects: [object("Config", "default", patient)] });
  await cluster.dev("kill", "n2");
  const asking = cluster.api.drift({ nodes: ["n2"] });
  await cluster.dev("start", "n2");
  expect(await asking).toEqual({ n2: { items: [] } });
});
