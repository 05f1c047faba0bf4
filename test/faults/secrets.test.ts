import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { seal } from "../../apis/secrets/sealing.ts";
import { openKeyring } from "../../daemon/identity/keyring.ts";
import { KEYRING_KEY, type ObjectRecord } from "../../daemon/state/records.ts";
import { useCluster, type TestCluster } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { filesWith, newMarker, useSpaces } from "../support/secrets.ts";

const space = useSpaces(() => cluster);
const cluster: TestCluster = useCluster("--nodes", "3");

const PASSWORD = "{{ secrets.db.password }}";

test("a marker shows in no output, on no other node and nowhere in etcd", async () => {
  const { namespace, write, read, path } = await space("marker");
  const [old, next] = [newMarker(), newMarker()];
  const target = { nodes: ["n2"] };
  const encoded = ["b64encode", "urlencode", "to_json", "upper"].map(
    (filter) => `{{ secrets.db.password | ${filter} }}`,
  );
  const steps = [
    write("conf", [PASSWORD, ...encoded].join("\n")),
    { name: `named ${PASSWORD}`, shell: `echo ${PASSWORD} | base64; cat ${path("conf")}` },
    { name: "each", log: "{{ item }}", loop: "{{ secrets.db | dict2items }}" },
    { shell: `echo ${PASSWORD} >&2; false`, ignoreErrors: true },
    { fail: `wrong: ${PASSWORD}` },
  ];
  // So many objects that the change set is staged as a blob.
  const filler = Array.from({ length: 130 }, (_, index) => manifest("Variable", `v${index}`));
  const site = (password: string) =>
    documents(
      manifest("Secret", "db", { target, values: { password } }),
      manifest("TaskBook", "app", { target, steps }),
      ...filler.map((it) =>
        it.replace('"spec":{}', `"spec":{"priority":${password === old.value ? 0 : 1}}`),
      ),
    );
  const said = async (words: string[], input?: string) => {
    const { stdout, stderr } = await cluster.tend(["-n", namespace, ...words], { input });
    return stdout + stderr;
  };

  const outputs = [
    await said(["apply", "-f", "-", "--diff", "-v"], site(old.value)),
    await said(["plan", "-f", "-", "-o", "json"], site(next.value)),
    await said(["apply", "-f", "-", "--diff", "-o", "json"], site(next.value)),
  ];
  const written = read("conf");
  expect(written).toContain(next.value);
  writeFileSync(path("conf"), old.value);
  await expect.poll(() => read("conf")).toBe(written);

  const runs = await cluster.names("runs", "-n", namespace);
  const commands = [
    ["exec", "--nodes", "n2", "--", "cat", path("conf")],
    ["get", "secrets", "-o", "yaml"],
    ["get", "events", "-o", "json"],
    ["drift"],
    ...runs.flatMap((run) => [
      ["logs", run],
      ["describe", "run", run],
    ]),
  ];
  outputs.push(...(await Promise.all(commands.map((words) => said(words)))));
  expect(outputs.join()).toContain("wrong: [secret]");
  expect(outputs[3]).toContain("[secret]");

  const { entries } = await cluster.store("n1").list("");
  for (const marker of [old, next]) {
    expect(outputs.filter((text) => marker.isIn(text))).toEqual([]);
    expect(entries.filter(({ value }) => marker.isIn(value)).map(({ key }) => key)).toEqual([]);
    const folders = filesWith(marker, cluster.folder).map((it) => it.split("/", 4).join("/"));
    expect(new Set(folders)).toEqual(new Set(["nodes/n2/engine/journal"]));
  }
});

test("a rekey while a peer is away loses nothing, and the old root key opens nothing", async () => {
  const { namespace, secret, book, write, apply, read, run, path, unbiddenRuns } =
    await space("rekey");
  const slot = { namespace, name: "db", key: "sealed" };
  const recipient = await cluster.api.secrets.recipient();
  const steps = [{ command: `test -e ${path("open")}` }, write("pinned", PASSWORD)];
  await apply(
    secret("db", { values: { password: "pinned-value" } }),
    book("manual", { mode: "manual", steps }),
  );
  const failed = await run({ taskBook: "manual" });
  await apply(
    secret("db", { values: { password: "later-value" } }),
    book("app", { steps: [write("conf", PASSWORD)] }),
  );
  const rootKey = (node: string) =>
    readFileSync(cluster.home(node).path("pki", "root.key"), "utf8");
  const oldKey = rootKey("n1");

  await cluster.dev("kill", "n3");
  expect(await cluster.api.secrets.rekey()).toMatchObject({ keyNumber: 2, absentPeers: ["n3"] });
  await expect.poll(() => [rootKey("n1"), rootKey("n2")]).not.toContain(oldKey);
  const store = cluster.store("n1");
  const keyring = (await store.get(KEYRING_KEY))?.value;
  expect(openKeyring(keyring, Buffer.from(oldKey, "base64"))).toBeUndefined();
  const stored = await store.get(`state/objects/Secret/${namespace}/db`);
  const { body }: ObjectRecord = JSON.parse(String(stored?.value));
  expect(body.encrypted?.values.map(({ keyNumber }) => keyNumber)).toEqual([2]);

  await cluster.dev("start", "n3");
  await expect.poll(() => rootKey("n3")).toBe(rootKey("n1"));
  writeFileSync(path("open"), "");
  await run({ taskBook: "manual", retries: failed.name });
  expect([read("pinned"), await unbiddenRuns()]).toEqual(["pinned-value", []]);

  const returned = cluster.client([cluster.endpoint("n3")]);
  expect(await returned.secrets.recipient()).not.toBe(recipient);
  const sealed = { sealed: await seal("sealed-before", slot, recipient) };
  const { changes } = await returned.apply({
    objects: [secret("db", { values: { password: "later-value" }, sealed })],
  });
  expect(changes[0]?.keys).toEqual([{ key: "sealed", action: "added" }]);
});

test("a value that cannot be decrypted fails its readers, until it is applied anew", async () => {
  const { namespace, secret, book, write, apply, read, readiness } = await space("damaged");
  const db = secret("db", { values: { password: "sound-value", other: "other-value" } });
  await apply(db);
  const store = cluster.store("n1");
  const key = `state/objects/Secret/${namespace}/db`;
  const record = JSON.parse(String((await store.get(key))?.value));
  const [password, other] = record.body.encrypted.values;
  password.bytes = other.bytes;
  await store.commit({
    guards: [],
    operations: [{ kind: "put", key, value: Buffer.from(JSON.stringify(record)) }],
  });

  const { run } = await apply(
    book("app", { steps: [write("conf", "{{ secrets.db.password | default('x') }}")] }),
  );
  expect(run?.nodes["n1"]?.problem?.message).toContain("cannot be decrypted");
  expect(read("conf")).toBeUndefined();
  await expect.poll(() => readiness("Secret", "db")).toMatchObject({ reason: "Undecryptable" });
  await apply(db);
  await expect.poll(() => read("conf")).toBe("sound-value");
});
