// Each fixture is what an earlier tend stored. They are never made again: see make-fixture.sh.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import { Draft } from "../../daemon/backup/draft.ts";
import { encodeBackup } from "../../daemon/backup/file.ts";
import { takeSnapshot } from "../../daemon/backup/snapshot.ts";
import { withStore } from "../../daemon/backup/store-files.ts";
import { Home } from "../../daemon/home/home.ts";
import { openKeyring } from "../../daemon/identity/keyring.ts";
import { storedLayout } from "../../daemon/network/layout.ts";
import { launch, ok, TEND, tend } from "../support/cli.ts";
import { loopbackAddress } from "../support/cluster.ts";
import { Site } from "../support/site.ts";
import { temporaryFolder } from "../support/temporary.ts";

const FIXTURES = join(import.meta.dirname, "fixtures");
const CLUSTER_KEY = "state/cluster/current";

function unpack(name: string) {
  const folder = temporaryFolder();
  execFileSync("tar", ["-xzf", join(FIXTURES, name), "-C", folder, "--no-same-owner"]);
  const read = (path: string) => readFileSync(join(folder, path), "utf8");
  return { folder, read, runIn: (path: string): string => JSON.parse(read(path)).runs[0].name };
}

async function expectToRestore(file: string, run: string) {
  const site = await new Site().found(["--store", "embedded"]);
  await site.json(["restore", file]);
  expect((await site.json(["wait", run])).runs[0].nodes.n1.steps).toHaveLength(2);
  const kinds = await Promise.all(
    ["cronjobs", "triggers", "users"].map((kind) => site.names(kind)),
  );
  expect(kinds).toEqual([["job"], ["react"], ["admin", "on-call"]]);
  expect((await site.json(["audit"])).items.map(({ action }) => action)).toContain("rekey");

  await site.json(["run", "kept", "--var", `out=${site.folder}`]);
  const written = ["motd", "payload"].map((name) => readFileSync(join(site.folder, name), "utf8"));
  expect(written).toEqual(["1.10 s3cret\n", "a file that travels\n"]);
}

describe.each(readdirSync(FIXTURES))("of the fixture %s,", (name) => {
  test("the backup restores whole", async () => {
    const { folder, runIn } = unpack(name);
    await expectToRestore(join(folder, "tend.backup"), runIn("cluster.json"));
  });

  // By way of a backup, since its own certificates will not last for ever.
  test("the data folder and its store open whole", async () => {
    const { folder, runIn } = unpack(name);
    const home = Home.open(join(folder, "node"));
    const file = await withStore(home, async (store) => {
      const keyring = async () => openKeyring((await store.get("keyring"))?.value, home.rootKey)!;
      return buffer(encodeBackup(await takeSnapshot(store, home.settings.cluster, keyring)));
    });
    writeFileSync(join(folder, "again.backup"), file);
    await expectToRestore(join(folder, "again.backup"), runIn("cluster.json"));
  });

  test("the journal takes its run back", async () => {
    const { folder, read, runIn } = unpack(name);
    const inPlace = [
      "--map-root-user",
      "--mount",
      "sh",
      "-ec",
      'mount --bind "$0" /mnt; exec "$@"',
      folder,
    ];
    const revert = [TEND, "revert", runIn("local.json"), "--local", "--state-dir", "/mnt/local"];
    await ok(launch("unshare", [...inPlace, process.execPath, ...revert]).ended);
    expect([read("host/motd"), existsSync(join(folder, "host/payload"))]).toEqual([
      "before tend\n",
      false,
    ]);
  });
});

test("a Network's subnets are read from the store that handed them out", async () => {
  const home = Home.open(join(unpack("1-networks.tar.gz").folder, "node"));
  const draft = await withStore(home, async (store) => {
    const keyring = async () => openKeyring((await store.get("keyring"))?.value, home.rootKey)!;
    const snapshot = await takeSnapshot(store, home.settings.cluster, keyring);
    return Draft.of(snapshot, () => Promise.reject(new Error("no body is that large")));
  });
  const members = [{ node: "n1", subnet: "10.42.0.0/26", endpoint: "127.0.0.1:7430" }];
  expect(storedLayout(draft, draft.world, "apps")).toMatchObject({ members });
});

test("a store or a data folder of a later tend is refused untouched", async () => {
  const { folder, read } = unpack("1.tar.gz");
  const home = Home.open(join(folder, "node"));
  const value = Buffer.from(JSON.stringify({ format: 999 }));
  await withStore(home, (store) =>
    store.commit({ guards: [], operations: [{ kind: "put", key: CLUSTER_KEY, value }] }),
  );
  const contents = () => withStore(home, (store) => store.list(""));
  const before = await contents();
  const refusal = { status: 2, stderr: expect.stringMatching(/has format 999.*\n.*Upgrade tend/) };

  home.save({ ...home.settings, address: loopbackAddress() });
  for (const command of [["daemon"], ["store", "migrate"]]) {
    expect(await tend([...command, "--data-dir", home.folder])).toMatchObject(refusal);
  }
  expect(await contents()).toEqual(before);

  home.save({ ...home.settings, format: 999 });
  const settings = read("node/node.json");
  expect(await tend(["daemon", "--data-dir", home.folder])).toMatchObject(refusal);
  expect(read("node/node.json")).toBe(settings);
});
