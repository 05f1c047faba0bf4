import { X509Certificate, createPrivateKey, randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { Channel } from "../../client/channel.ts";
import { Blobs } from "../../daemon/store/blobs.ts";
import { ok, ROOT } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster();

async function outcomeOf(command: string, ...manifests: string[]) {
  const input = documents(...manifests);
  return JSON.parse((await cluster.tend([command, "-f", "-", "-o", "json"], { input })).stdout)
    .runs[0];
}

/** Every value, with the blobs unpacked. */
async function wholeStore() {
  const store = cluster.store("n1");
  const { entries } = await store.list("");
  const digests = entries.flatMap(({ key }) => /^blobs\/heads\/(.*)/.exec(key)?.[1] ?? []);
  const blobs = await Promise.all(digests.map((digest) => new Blobs(store).get(digest)));
  return [...entries.map(({ key, value }) => `${key} ${value}`), ...blobs].join("\n");
}

test("nodes that delegate to each other, and to one at a barrier, get through", async () => {
  const root = temporaryFolder();
  // A command's parent is the daemon that runs it.
  const note = { shell: `echo {{ node.name }} by $PPID | tee -a ${root}/notes` };
  const steps = [
    { ...note, node: "{{ 'n2' if node.name == 'n1' else 'n1' }}", when: "node.name != 'n3'" },
    { ...note, node: "n3", when: "node.name == 'n1'", barrier: true },
  ];
  const book = manifest("TaskBook", "mutual", { target: { all: true }, steps });

  expect((await outcomeOf("plan", book)).nodes.n1.steps[0].note).toMatch(/^would run: .*; on n2$/);
  expect(readdirSync(root)).toEqual([]);
  const run = await outcomeOf("apply", book);

  const [n1, n2, n3] = ["n1", "n2", "n3"].map((node) => cluster.pid(node));
  const notes = readFileSync(join(root, "notes"), "utf8").trim().split("\n");
  expect(new Set(notes)).toEqual(new Set([`n1 by ${n2}`, `n2 by ${n1}`, `n1 by ${n3}`]));
  expect([run.status, notes.length]).toEqual(["succeeded", 3]);
  expect((await cluster.tend(["logs", run.name, "--nodes", "n1"])).stdout).toContain(`n1 by ${n3}`);

  const kept = async () =>
    (await cluster.store("n1").list(`state/delegations/default/${run.name}/`)).entries;
  expect(await kept()).not.toEqual([]);
  await ok(cluster.tend(["delete", "run", run.name]));
  expect(await kept()).toEqual([]);
});

test("a node that is unknown, paused or too busy is an error, and runs nothing later", async () => {
  const root = temporaryFolder();
  const busy = [{ shell: `touch ${root}/busy; until [ -e ${root}/free ]; do sleep 0.02; done` }];
  await cluster.apply(
    manifest("TaskBook", "busy", { target: { nodes: ["n3"] }, steps: busy }),
    "--no-wait",
  );
  await ok(cluster.tend(["pause", "node", "n2", "--reason", "disk swap"]));
  await expect.poll(() => readIfAny(join(root, "busy"))).toBe("");

  const touch = { command: `touch ${root}/touched`, node: "{{ item }}", timeout: "200ms" };
  const steps = [
    { ...touch, loop: ["n9", "n2", "n3"], ignoreErrors: true },
    { command: `touch ${root}/free` },
    { command: "true", node: "n3" },
  ];
  const run = await outcomeOf(
    "apply",
    manifest("TaskBook", "in-vain", { target: { nodes: ["n1"] }, steps }),
  );
  await ok(cluster.tend(["resume", "node", "n2"]));

  expect(run.nodes.n1.steps.map((it: { problem?: Error }) => it.problem?.message)).toEqual([
    expect.stringContaining('"n9"'),
    expect.stringMatching(/has paused n2 .*disk swap/),
    "n3 did not get to this step within its time limit",
    undefined,
    undefined,
  ]);
  expect(readdirSync(root).sort()).toEqual(["busy", "free"]);
});

test("a binary file gets from one node to all, byte for byte", async () => {
  const bytes = randomBytes(1_500_000);
  const root = temporaryFolder({ original: bytes });
  const steps = [
    { read: `${root}/original`, once: "run", node: "n2", register: "it" },
    {
      file: {
        path: `${root}/{{ node.name }}`,
        content: "{{ it.content }}",
        encoding: "{{ it.encoding }}",
      },
    },
  ];
  await cluster.apply(
    manifest("TaskBook", "spread", {
      target: { nodes: ["n1", "n3"] },
      mode: "continuous",
      drift: "ignore",
      steps,
    }),
  );

  for (const node of ["n1", "n3"]) expect(readFileSync(join(root, node)).equals(bytes)).toBe(true);
});

test("a value made for good is explained and read only where its Variable applies", async () => {
  const target = { nodes: ["n1", "n2"] };
  const checks = join(temporaryFolder(), "checks");
  const computed = {
    made: { command: "openssl rand -hex 8", once: "cluster" },
    site_id: { shell: `echo {{ made }} | tee -a ${checks}`, refresh: "500ms" },
  };
  const book = manifest("TaskBook", "site", { target, steps: [{ log: "{{ site_id }}" }] });
  const explain = async () =>
    JSON.parse((await cluster.tend(["explain", "site_id", "--node", "n2", "-o", "json"])).stdout);
  await cluster.apply(manifest("Variable", "site", { target, computed }));

  expect((await outcomeOf("plan", book)).nodes.n1.steps[0].status).toBe("unknown");
  expect((await explain()).problem.message).toContain("has not been made yet");
  const { nodes } = await outcomeOf("apply", book);
  const id = nodes.n1.steps[0].log;
  expect([nodes.n2.steps[0].log, (await explain()).value]).toEqual([id, id]);

  // The watchers get the kept value too, and so find no reason for another run.
  await expect.poll(() => readIfAny(checks)?.split(id).length).toBeGreaterThan(7);
  expect(new Set(readFileSync(checks, "utf8").match(/\w+/g))).toEqual(new Set([id]));
  expect((await cluster.names("Run")).filter((name) => name.startsWith("site-"))).toHaveLength(1);
  await ok(cluster.tend(["delete", "taskbook", "site"]));

  const key = /shares\/Variable\/default\/site\/(\w+)/.exec(await wholeStore())?.[1];
  const plea = JSON.stringify({
    kind: "kept",
    key,
    variable: { kind: "Variable", namespace: "default", name: "site" },
  });
  const toldTo = async (node: string) => {
    const channel = new Channel(cluster.endpoint("n1"), cluster.home(node).credentials);
    onTestFinished(() => channel.close());
    return (await channel.call(Agents.method.coordinate, { plea }, 5000, AbortSignal.timeout(5000)))
      .reply;
  };
  expect(await toldTo("n2")).toContain(id);
  expect(await toldTo("n3")).not.toContain(id);
});

test("the example gives every node one CA and one token, which the store has only sealed", async () => {
  const root = temporaryFolder();
  const applied = await cluster.json([
    "apply",
    "-f",
    join(ROOT, "examples/shared-ca"),
    "--var",
    `root=${root}`,
  ]);
  const folder = temporaryFolder();
  const { token: invitation } = await cluster.api.invite({ roles: ["work"] });
  const place = ["--name", "n4", "--address", cluster.address, "--port", "19010"];
  await ok(cluster.tend(["join", invitation, "--data-dir", folder, ...place]));
  const latecomer = cluster.launch(["daemon", "--data-dir", folder]);
  onTestFinished(async () => {
    latecomer.child.kill();
    await latecomer.ended;
  });
  await expect.poll(() => readIfAny(join(root, "n4/join-token"))).toBeDefined();

  const names = ["ca.crt", "ca.key", "join-token"];
  const filesOf = (node: string) =>
    names.map((name) => readFileSync(join(root, node, name), "utf8"));
  const [certificate = "", key = "", token = ""] = filesOf("n1");
  for (const node of ["n2", "n3", "n4"]) {
    expect(filesOf(node)).toEqual([certificate, key, token]);
    expect(names.map((name) => statSync(join(root, node, name)).mode & 0o777)).toEqual([
      0o644, 0o600, 0o600,
    ]);
  }
  expect(new X509Certificate(certificate).checkPrivateKey(createPrivateKey(key))).toBe(true);

  const shown = [
    await wholeStore(),
    JSON.stringify(applied),
    (await ok(cluster.tend(["logs", applied.runs[0].name]))).stdout,
    (await ok(cluster.tend(["explain", "join_token", "--node", "n1"]))).stdout,
    ...["n1", "n2", "n3"].map((node) => cluster.logText(node)),
  ];
  // The certificate is no secret, and shows that the search would find one.
  expect(shown[0]).toContain(certificate.split("\n")[1]);
  expect(shown[2]).toContain(certificate.split("\n")[1]);
  for (const secret of [token.trim(), key.split("\n")[1] ?? ""]) {
    for (const encoding of ["utf8", "hex", "base64"] as const) {
      expect(shown.join()).not.toContain(Buffer.from(secret).toString(encoding));
    }
  }
});
