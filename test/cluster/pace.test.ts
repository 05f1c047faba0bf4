import { join } from "node:path";
import { expect, test } from "vitest";
import { paceFor } from "../../client/pace.ts";
import { joinCluster } from "../../daemon/identity/joining.ts";
import { decodeToken } from "../../daemon/identity/token.ts";
import { launch, ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";

const cluster = useCluster("--nodes", "2", "--store", "embedded");

/** The local ends of a node's connections to the control peer. */
async function connectionsOf(node: string) {
  const filter = ["state", "established", "dst", cluster.endpoint("n1")];
  const { stdout } = await ok(launch("ss", ["-Htnp", ...filter]).ended);
  const own = stdout.split("\n").filter((line) => line.includes(`pid=${cluster.pid(node)},`));
  return own.map((line) => line.split(/\s+/)[2]);
}

test("the pace doubles with the size of a large cluster, up to a limit", () => {
  const sizes = [0, 3, 127, 128, 1000, 1024, 10_000];
  expect(sizes.map(paceFor)).toEqual([1, 1, 1, 2, 8, 16, 16]);
});

test("in a cluster that has grown large a worker dials anew, and is never without a peer", async () => {
  await cluster.settle("n2");
  const [ofPeer, ofWorker] = [await connectionsOf("n1"), await connectionsOf("n2")];
  expect(ofWorker).toHaveLength(1);
  const logged = cluster.log("n2").length;

  for (let number = 3; number <= 128; number++) {
    const { token } = await cluster.api.invite({ roles: ["work"] });
    const place = { name: `n${number}`, address: cluster.address, port: 40_000 + number * 10 };
    await joinCluster(decodeToken(token), join(cluster.folder, "absent", place.name), place);
  }

  await expect.poll(() => connectionsOf("n2"), { interval: 250 }).not.toContain(ofWorker[0]);
  await cluster.settle("n2");
  expect(await connectionsOf("n1")).toEqual(ofPeer);
  const since = cluster.log("n2").slice(logged);
  expect(since.filter(({ msg }) => msg.includes("attached"))).toEqual([]);
});
