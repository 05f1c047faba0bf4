import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { tend } from "../support/cli.ts";
import { useCluster, type TestCluster } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { filesWith, newMarker, useSpaces } from "../support/secrets.ts";
import { ROOT_TOKEN, useVault } from "../support/vault.ts";

const vault = useVault();
const secure = useVault(({ folder }) => ["-dev-tls", `-dev-tls-cert-dir=${folder}`]);
const space = useSpaces(() => cluster);
const cluster: TestCluster = useCluster("--store", "embedded", "--nodes", "1");

const GUARDED = "{{ secrets.db.password | default('fallback') }}";

beforeAll(async () => {
  await vault.call("sys/mounts/old", { type: "kv", options: { version: "1" } });
  await vault.call("sys/auth/approle", { type: "approle" });
});

/** A namespace with a TaskBook that writes the password, which Vault has at `secret/data/NAME`. */
async function reader(name: string) {
  const made = await space(name);
  const path = `secret/data/${name}`;
  const put = (password: string) => vault.call(path, { data: { password } });
  await put("first-value");
  return {
    ...made,
    put,
    vaultPath: path,
    login: (values: object) =>
      made.secret("vault", {
        target: { nodes: [] },
        values: { address: vault.address, ...values },
      }),
    db: (source: object = {}) => made.secret("db", { vault: { path, every: "100ms", ...source } }),
    app: made.book("app", { steps: [made.write("conf", GUARDED)] }),
  };
}

describe.concurrent("Vault", () => {
  test("a value that changes in KV 2 runs its readers again, and is stored encrypted", async ({
    expect,
  }) => {
    const { apply, login, db, app, read, put, namespace } = await reader("two");
    const { run } = await apply(login({ token: ROOT_TOKEN }), db(), app);
    expect([run?.status, read("conf")]).toEqual(["succeeded", "first-value"]);

    const marker = newMarker();
    await put(marker.value);
    await expect.poll(() => read("conf")).toBe(marker.value);
    expect((await apply(db())).changes[0]?.action).toBe("unchanged");
    expect(filesWith(marker, cluster.folder).filter((it) => !it.includes("/journal/"))).toEqual([]);
    const { items } = await cluster.api.list({ kind: "Event", namespace });
    expect(items.map(({ spec }) => spec.get("type"))).toContain("secret/changed");
  });

  test("KV 1 is read too, and what is not text becomes JSON", async ({ expect }) => {
    const { apply, login, db, book, write, read } = await reader("one");
    await vault.call("old/db", { data: { a: 1 }, port: 5432, template: "{{ 6*7 }}" });
    const steps = [
      write("conf", "{{ secrets.db.data }} {{ secrets.db.port }} {{ secrets.db.template }}"),
    ];
    await apply(login({ token: ROOT_TOKEN }), db({ path: "old/db" }), book("app", { steps }));
    expect(read("conf")).toBe('{"a":1} 5432 {{ 6*7 }}');
  });

  test("a token is renewed, also when the Secret is read more rarely than it would last", async ({
    expect,
  }) => {
    const { apply, login, db, vaultPath } = await reader("renewal");
    await vault.allow("renewal", vaultPath);
    const { auth } = await vault.call("auth/token/create", { policies: ["renewal"], period: "4s" });
    await apply(login({ token: auth.client_token }), db({ every: "1h" }));

    const renewedAfterSeconds = async () => {
      const { data } = await vault.call("auth/token/lookup", { token: auth.client_token });
      return (data.last_renewal_time ?? 0) - data.creation_time;
    };
    await expect.poll(renewedAfterSeconds).toBeGreaterThan(4);
  });

  test("AppRole logs in again when its token is revoked, and when it can last no longer", async ({
    expect,
  }) => {
    const { apply, login, db, app, read, put, vaultPath, namespace } = await reader("role");
    await vault.allow("role", vaultPath);
    const role = "auth/approle/role/tend";
    await vault.call(role, { token_policies: ["role"], token_ttl: "1h" });
    const roleId = (await vault.call(`${role}/role-id`)).data.role_id;
    const { data } = await vault.call(`${role}/secret-id`, { num_uses: 100 });
    const logins = async () => {
      const found = await vault.call(`${role}/secret-id/lookup`, { secret_id: data.secret_id });
      return 100 - found.data.secret_id_num_uses;
    };
    await apply(login({ roleId, secretId: data.secret_id }), db(), app);
    expect([read("conf"), await logins()]).toEqual(["first-value", 1]);

    await vault.call(role, { token_ttl: "2s", token_max_ttl: "3s" });
    await vault.call("sys/leases/revoke-prefix/auth/approle", {});
    await expect.poll(logins).toBeGreaterThanOrEqual(3);
    await put("second-value");
    await expect.poll(() => read("conf")).toBe("second-value");
    const { items } = await cluster.api.list({ kind: "Event", namespace });
    expect(items.map(({ spec }) => spec.get("type"))).not.toContain("secret/unavailable");
  });

  test("what cannot be read fails the step, and no default is written", async ({ expect }) => {
    const { apply, login, db, app, read } = await reader("denied");
    const { auth } = await vault.call("auth/token/create", { policies: ["default"] });
    const token = ROOT_TOKEN;
    const cases = [
      [[db()], 'there is no Secret "vault" in its namespace'],
      [[login({}), db()], "must have one way to log in"],
      [
        [login({ token: auth.client_token }), db()],
        "Vault denies reading secret/data/denied (HTTP 403)",
      ],
      [[login({ roleId: "wrong", secretId: "wrong" }), db()], "Vault refused the login"],
      [[login({ token }), db({ path: "secret/denied" })], "Vault has no secret at secret/denied"],
      [
        [login({ token, address: `http://${vault.host}:1` }), db()],
        "cannot be reached (ECONNREFUSED)",
      ],
      [[db({ secret: "db" })], "comes from Vault itself"],
    ] as const;
    for (const [objects, reason] of cases) {
      const { run } = await apply(...objects, app);
      expect(run?.nodes["n1"]?.problem?.message).toContain(reason);
    }
    expect(read("conf")).toBeUndefined();

    await apply(login({ token }), db());
    await expect.poll(() => read("conf")).toBe("first-value");
  });

  test("a certificate is checked, against the CA that is given", async ({ expect }) => {
    const { apply, login, db, readiness } = await reader("secure");
    const values = { address: `https://${secure.host}:8200`, token: ROOT_TOKEN };
    const message = async () => (await readiness("Secret", "db"))?.message;
    await apply(login(values), db());
    await expect.poll(message).toContain('Give the certificate of its CA as "ca"');

    await apply(
      login({ ...values, ca: readFileSync(join(secure.folder, "vault-ca.pem"), "utf8") }),
    );
    await expect.poll(message).toContain("Vault has no secret at secret/data/secure");
  });

  test("--local reads Vault with the credentials in the files, never the environment's", async ({
    expect,
  }) => {
    const { path, read, write, vaultPath } = await reader("local");
    const target = { all: true };
    const objects = [
      manifest("Secret", "db", { target, vault: { path: vaultPath } }),
      manifest("TaskBook", "app", { steps: [write("conf", GUARDED)] }),
    ];
    const env = { VAULT_ADDR: vault.address, VAULT_TOKEN: ROOT_TOKEN };
    const apply = (values: object) => {
      const input = documents(manifest("Secret", "vault", { target, values }), ...objects);
      return tend(["apply", "--local", "--state-dir", path("state"), "-f", "-"], { input, env });
    };
    expect([(await apply({ address: vault.address })).status, read("conf")]).toEqual([
      1,
      undefined,
    ]);
    await apply({ address: vault.address, token: ROOT_TOKEN });
    expect(read("conf")).toBe("first-value");
  });
});

test("an outage starts no run and stops those that read, and its end repeats just those", async () => {
  const { apply, login, db, app, book, write, read, run, unbiddenRuns, readiness } =
    await reader("outage");
  await apply(
    login({ token: ROOT_TOKEN }),
    db(),
    app,
    book("idle", { steps: [write("idle", GUARDED)] }),
  );

  await vault.call("sys/seal", {});
  await expect.poll(async () => (await readiness("Secret", "db"))?.message).toContain("is sealed");
  const stopped = await run({ taskBook: "app" });
  expect(stopped.nodes["n1"]?.problem?.message).toBe(
    'Secret "db" cannot be loaded: Vault is sealed or unavailable (HTTP 503)',
  );
  expect([read("conf"), await unbiddenRuns()]).toEqual(["first-value", []]);

  await vault.call("sys/unseal", { key: vault.unsealKey });
  await expect.poll(() => readiness("TaskBook", "app")).toMatchObject({ reason: "Converged" });
  await cluster.settle();
  expect(await unbiddenRuns()).toEqual(["app n1"]);
});
