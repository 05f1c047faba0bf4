import { writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { seal } from "../../apis/secrets/sealing.ts";
import { toPlain } from "../../apis/values/plain.ts";
import { Client } from "../../client/client.ts";
import { ok } from "../support/cli.ts";
import { useCluster, type TestCluster } from "../support/cluster.ts";
import { manifest, object } from "../support/manifests.ts";
import { filesWith, newMarker, useSpaces } from "../support/secrets.ts";

const space = useSpaces(() => cluster);
const cluster: TestCluster = useCluster("--store", "embedded", "--nodes", "2");

const PASSWORD = "{{ secrets.db.password }}";
const BOTH = { target: { all: true } };

describe.concurrent("Secrets", () => {
  test("what get prints has no value, and keeps the stored ones when applied", async ({
    expect,
  }) => {
    const { secret, book, write, apply, read } = await space("get");
    const spec = { values: { password: "{{ 6*7 }}" }, generate: { key: { length: 20 } } };
    const reader = book("app", { steps: [write("conf", `${PASSWORD} {{ secrets.db.key }}`)] });
    await apply(secret("db", spec), reader);
    const written = read("conf");
    expect(written).toMatch(/^\{\{ 6\*7 \}\} [A-Za-z\d]{20}$/);

    const { stdout } = await ok(cluster.tend(["get", "secret", "db", "-n", "get", "-o", "yaml"]));
    expect(stdout).toContain("password: <stored>");
    const again = await ok(cluster.tend(["apply", "-f", "-"], { input: stdout }));
    expect(again.stdout).toBe("secret/db in get unchanged\n");
    expect((await apply(secret("db", spec), reader)).changes[0]?.action).toBe("unchanged");
    expect(read("conf")).toBe(written);

    await expect(apply(secret("copy", { values: { password: "<stored>" } }))).rejects.toThrow(
      'has no stored value of "password"',
    );
  });

  test("plan names the keys that change, and neither value", async ({ expect }) => {
    const { secret, book, write, apply, read } = await space("plan");
    const [old, next] = [newMarker(), newMarker()];
    const values = { password: old.value, same: "unchanged-value", gone: "removed-value" };
    await apply(secret("db", { values }), book("app", { steps: [write("conf", `${PASSWORD}\n`)] }));

    const input = manifest("Secret", "db", {
      target: { nodes: ["n1"] },
      values: { password: next.value, same: values.same, fresh: "added-value" },
    });
    const { stdout } = await ok(cluster.tend(["plan", "-n", "plan", "-f", "-"], { input }));
    expect(stdout).toContain("would be configured (password changed, fresh added, gone removed)");
    expect(stdout).toMatch(/-\[secret\]\n +\+\[secret\]/);
    expect([old.isIn(stdout), next.isIn(stdout), /-value/.test(stdout)]).toEqual([
      false,
      false,
      false,
    ]);
    expect(read("conf")).toBe(`${old.value}\n`);
  });

  test("a change runs a TaskBook again just where it read that value", async ({ expect }) => {
    const { secret, book, write, apply, read, unbiddenRuns } = await space("change");
    const db = (password: string) =>
      secret("db", { ...BOTH, values: { password, user: "someone" } });
    const onSecond = { ...write("password", PASSWORD), when: "node.name == 'n2'" };
    await apply(
      db("first-one"),
      book("reads", { ...BOTH, steps: [onSecond] }),
      book("other", { steps: [write("user", "{{ secrets.db.user }}")] }),
    );

    expect((await apply(db("second-one"))).setOff.map(({ name }) => name)).toEqual(["reads"]);
    await expect.poll(() => read("password")).toBe("second-one");
    expect(await unbiddenRuns()).toEqual(["reads n2"]);
  });

  test("a generated value lasts until it is rotated, and a revert restores the last", async ({
    expect,
  }) => {
    const { secret, book, write, apply, read, run, readiness } = await space("rotate");
    const db = (length: number) => secret("db", { generate: { password: { length }, key: {} } });
    const app = book("app", {
      steps: [write("password", PASSWORD), write("key", "{{ secrets.db.key }}")],
    });
    await apply(db(12), app);
    const [password, key] = [read("password"), read("key")];
    await apply(db(40), app);
    expect(read("password")).toBe(password);

    await ok(cluster.tend(["secret", "rotate", "db", "password", "-n", "rotate"]));
    await expect.poll(() => read("password")).toHaveLength(40);
    expect(read("key")).toBe(key);
    await expect(
      cluster.api.secrets.rotate({ namespace: "rotate", name: "db", keys: ["pasword"] }),
    ).rejects.toMatchObject({ remedy: 'Did you mean "password"?' });

    await expect.poll(() => readiness("TaskBook", "app")).toMatchObject({ reason: "Converged" });
    const { items } = await cluster.api.list({ kind: "Run", namespace: "rotate" });
    const reverts = items.find(({ spec }) => spec.get("reason") === "inputsChanged")?.metadata.name;
    const reverted = await run({ taskBook: "app", reverts });
    expect(read("password")).toBe(password);
    expect(JSON.stringify(reverted)).not.toContain(password);
    await expect.poll(() => readiness("TaskBook", "app")).toMatchObject({ reason: "HeldOff" });

    await cluster.api.secrets.rotate({ namespace: "rotate", name: "db" });
    await expect.poll(() => read("password")).toHaveLength(40);
  });

  test("a sealed value opens in its own place alone", async ({ expect }) => {
    const { secret, book, write, apply, read } = await space("sealed");
    const other = await space("thief");
    const recipient = await cluster.api.secrets.recipient();
    const words = ["secret", "seal", "db", "password", "-n", "sealed", "--recipient", recipient];
    const offline = { input: "hush-hush\n", env: { TEND_CONFIG: "/nonexistent" } };
    const password = (await ok(cluster.tend(words, offline))).stdout.trim();

    const db = secret("db", { sealed: { password } });
    await apply(db, book("app", { steps: [write("conf", PASSWORD)] }));
    expect(read("conf")).toBe("hush-hush");
    expect((await apply(db)).changes[0]?.action).toBe("unchanged");

    for (const copy of [
      other.secret("db", { sealed: { password } }),
      secret("copy", { sealed: { password } }),
      secret("db", { sealed: { address: password } }),
    ]) {
      await expect(apply(copy)).rejects.toThrow("was sealed for another namespace, Secret or key");
    }
    const { generateIdentity, identityToRecipient } = await import("age-encryption");
    const stranger = await identityToRecipient(await generateIdentity());
    const foreign = await seal("x", { namespace: "sealed", name: "db", key: "password" }, stranger);
    await expect(apply(secret("db", { sealed: { password: foreign } }))).rejects.toThrow(
      "another cluster",
    );
  });

  test("a node outside the target gets nothing, whatever it says of itself", async ({ expect }) => {
    const { secret, book, write, apply, read } = await space("target");
    const marker = newMarker();
    const db = secret("db", {
      target: { selector: "tier=db" },
      values: { password: marker.value },
    });
    const steps = [write("conf", "{{ secrets.db.password | default('fallback') }}")];
    const { run } = await apply(db, book("app", { target: { nodes: ["n2"] }, steps }));
    expect(run?.nodes["n2"]?.problem?.message).toBe('n2 is not in the target of Secret "db"');
    expect(read("conf")).toBeUndefined();
    expect(filesWith(marker, cluster.folder)).toEqual([]);

    const { credentials } = cluster.home("n2");
    const asNode = new Client({ credentials, endpoints: [cluster.endpoint("n1")] });
    const node = await cluster.api.get({ kind: "Node", name: "n2" });
    const labelled = { ...node, metadata: { ...node.metadata, labels: { tier: "db" } } };
    await expect(asNode.update(labelled)).rejects.toMatchObject({ code: "Denied" });
    asNode.close();
    await cluster.api.apply({ objects: [labelled] });
    await expect.poll(() => read("conf")).toBe(marker.value);
  });

  test("a Run keeps the values that it pinned, unless its right to them is withdrawn", async ({
    expect,
  }) => {
    const { secret, book, write, apply, read, run, path } = await space("pinned");
    const steps = [{ command: `test -e ${path("open")}` }, write("conf", PASSWORD)];
    await apply(
      secret("db", { values: { password: "pinned-value" } }),
      book("app", { mode: "manual", steps }),
    );
    const [first, second] = [await run({ taskBook: "app" }), await run({ taskBook: "app" })];
    writeFileSync(path("open"), "");

    await apply(secret("db", { values: { password: "later-value" } }));
    expect((await run({ taskBook: "app", retries: first.name })).status).toBe("succeeded");
    expect(read("conf")).toBe("pinned-value");

    await apply(secret("db", { target: { nodes: [] }, values: { password: "<stored>" } }));
    const denied = await run({ taskBook: "app", retries: second.name });
    expect(denied.nodes["n1"]?.problem?.message).toContain("not in the target");
  });

  test("no step passes a value to a node outside the target", async ({ expect }) => {
    const { secret, book, write, apply, read, run } = await space("passing");
    const marker = newMarker();
    const values = { password: marker.value };
    const delegated = {
      ...write("there", `${PASSWORD} {{ secrets.db.password | hash }}`),
      node: "n2",
    };
    const shared = { set: { copy: PASSWORD }, once: true, when: "node.name == 'n1'" };
    await apply(
      secret("db", { values }),
      book("delegates", { mode: "manual", steps: [delegated] }),
      book("shares", { ...BOTH, mode: "manual", steps: [shared] }),
    );
    for (const taskBook of ["delegates", "shares"]) {
      expect((await run({ taskBook })).nodes["n1"]?.problem?.message).toBe(
        'this would send a value of Secret "db" to n2, which is not in its target',
      );
    }
    expect(filesWith(marker, cluster.home("n2").folder)).toEqual([]);

    await apply(secret("db", { ...BOTH, values }));
    const allowed = await run({ taskBook: "delegates" });
    expect(read("there")).toContain(marker.value);
    expect(allowed.nodes["n1"]?.steps[0]?.diff).toContain("+[secret] [secret]\n");
    expect((await run({ taskBook: "shares" })).status).toBe("succeeded");
  });

  test("computed values, explain and inline Runs see Secrets, and show none", async ({
    expect,
  }) => {
    const { secret, variable, book, write, apply, read, run, path, namespace } =
      await space("computed");
    const marker = newMarker();
    writeFileSync(path("source"), "one");
    const command = { run: `cat ${path("source")}`, env: { PASSWORD } };
    await apply(
      secret("db", { values: { password: marker.value } }),
      variable("vars", {
        values: { length: "{{ secrets.db.password | length }}" },
        computed: { state: { command, refresh: "300ms" } },
      }),
      book("app", { steps: [write("state", "{{ state }}")] }),
    );
    expect(filesWith(marker, cluster.home("n1").path("watches"))).toEqual([]);
    writeFileSync(path("source"), "two");
    await expect.poll(() => read("state")).toBe("two");

    for (const name of ["length", "secrets.db.password"]) {
      const { value } = await cluster.api.explain({ variable: name, node: "n1", namespace });
      expect(value).toBe("[secret]");
    }
    const inline = await run({
      taskBook: "inline",
      target: { nodes: ["n1"] },
      steps: [write("inline", PASSWORD)],
    });
    expect([read("inline"), marker.isIn(JSON.stringify(inline))]).toEqual([marker.value, false]);
  });

  test("a Beacon sees a Secret as it changes, and keeps it off the disk", async ({ expect }) => {
    const { secret, apply, namespace } = await space("beacon");
    const marker = newMarker();
    const check = { shell: `echo ${PASSWORD}; test ${PASSWORD} = all-is-well` };
    const spec = { target: { nodes: ["n2"] }, every: "1h", check, event: "db/down" };
    const events = async () => {
      const { items } = await cluster.api.list({ kind: "Event", namespace });
      return JSON.stringify(items.map((it) => toPlain(it.spec)));
    };
    const db = (password: string) => secret("db", { ...BOTH, values: { password } });
    await apply(db(marker.value), object("Beacon", "db", spec, { namespace }));
    await expect.poll(events).toContain("[secret]");
    expect(filesWith(marker, cluster.folder)).toEqual([]);

    await apply(db("all-is-well"));
    await expect.poll(events).toContain("db/down/recovered");
  });

  test("create, update and watch store and show a Secret as apply does", async ({ expect }) => {
    const { secret, namespace } = await space("calls");
    const marker = newMarker();
    const { resourceVersion } = await cluster.api.list({ kind: "Secret", namespace });
    const created = await cluster.api.create(secret("db", { values: { password: "first-one" } }));
    const { spec } = secret("db", { values: { password: marker.value } });
    const updated = await cluster.api.update({ ...created, spec });
    expect(updated.metadata.generation).toBe(2);

    for await (const { object: seen } of cluster.api.watch({
      kind: "Secret",
      namespace,
      resourceVersion,
    })) {
      expect(toPlain(seen.spec)).toMatchObject({ values: { password: "<stored>" } });
      if (seen.metadata.generation === 2) break;
    }
    expect(filesWith(marker, cluster.folder)).toEqual([]);
    const large = object("Secret", "large", { ...BOTH, values: { key: "x".repeat(1_100_000) } });
    await expect(cluster.api.create(large)).rejects.toMatchObject({ code: "LimitExceeded" });
  });
});

test("a TaskBook that missed a Secret runs when it comes, and fails when it goes", async () => {
  const { secret, book, write, apply, read, readiness, namespace } = await space("missing");
  const { run } = await apply(book("app", { steps: [write("conf", PASSWORD)] }));
  expect(run?.nodes["n1"]?.problem?.message).toBe('there is no Secret "db" in this namespace');

  await apply(secret("db", { values: { password: "came-later" } }));
  await expect.poll(() => read("conf")).toBe("came-later");
  await cluster.api.delete([{ kind: "Secret", namespace, name: "db" }]);
  await expect.poll(() => readiness("TaskBook", "app")).toMatchObject({ reason: "Failed" });
  expect(read("conf")).toBe("came-later");
});
