import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { digestOf } from "../../apis/digest.ts";
import { referencedBlobs } from "../../daemon/controllers/upkeep.ts";
import { State } from "../../daemon/state/state.ts";
import { recordingLog } from "../daemon/store/fixtures.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--nodes", "1");

test("a file is kept while a TaskBook or a Run refers to it, and no longer", async () => {
  const site = temporaryFolder({ motd: "old" });
  const steps = [{ file: { path: join(site, "out"), source: "motd" } }];
  writeFileSync(
    join(site, "site.json"),
    manifest("TaskBook", "motd", { target: { all: true }, steps }),
  );
  const [first] = (await cluster.json(["apply", "-f", site])).runs;
  writeFileSync(join(site, "motd"), "new");
  const [second] = (await cluster.json(["apply", "-f", site])).runs;

  // The leader sweeps a minute apart at the least, so the test does the sweeping.
  const state = new State(cluster.store("n1"));
  const end = new AbortController();
  onTestFinished(() => end.abort());
  void state.run(end.signal, recordingLog());
  const surviving = async () => {
    const always = { key: "absent", createRevision: 0 };
    for (let pass = 0; pass < 2; pass++)
      await state.blobs.sweep(await referencedBlobs(state), always);
    const missing = await state.blobs.retain(["old", "new"].map((text) => digestOf(text)));
    return ["old", "new"].filter((text) => !missing.includes(digestOf(text)));
  };

  const tofuState = { name: "net", content: '{"serial": 1, "lineage": "a"}' };
  await cluster.api.tofuStates.push(tofuState);
  expect(await surviving()).toEqual(["old", "new"]);
  const sealed = state.cache.tofuStates.get("default/net")?.saved?.blob ?? "";
  expect(await state.blobs.retain([sealed])).toEqual([]);
  await cluster.json(["delete", "run", first.name]);
  expect(await surviving()).toEqual(["new"]);
  expect((await cluster.json(["wait", second.name])).runs).toEqual([second]);
});

test("a peer refuses a store of a later format", async () => {
  const store = cluster.store("n1");
  const value = Buffer.from('{"format": 2, "epoch": "later"}');
  await store.commit({
    guards: [],
    operations: [{ kind: "put", key: "state/cluster/current", value }],
  });
  await expect
    .poll(() => cluster.logText("n1"))
    .toMatch(/"stopped".*the store has format 2.*Upgrade tend/s);
});
