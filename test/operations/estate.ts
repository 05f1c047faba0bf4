// A little of everything that a cluster holds, to carry through a backup or a migration.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import type { Operator } from "../support/cluster.ts";
import { book, diary } from "../support/fleet.ts";
import { documents, manifest } from "../support/manifests.ts";
import { writeFiles } from "../support/temporary.ts";

const KINDS = [
  "Namespace",
  "TaskBook",
  "Variable",
  "Secret",
  "Trigger",
  "CronJob",
  "Run",
  "Repository",
  "User",
];

const TOFU_STATE = {
  name: "net",
  content: '{"serial": 3, "lineage": "a", "outputs": {"n": 1.10}}',
};

export async function furnish(operator: Operator, node: string) {
  const notes = diary();
  const { folder, note } = notes;
  const target = { nodes: [node] };
  const payload = randomBytes(1_000_000);
  const steps = [
    { file: { path: join(folder, "payload"), source: "payload.bin" } },
    { shell: `${note("made")}; echo token-$$`, once: "cluster", register: "made", secret: true },
    {
      file: {
        path: join(folder, "all"),
        content:
          "{{ secrets.db.password }} {{ made.stdout | trim }} {{ long | length }} {{ version }}",
      },
    },
  ];
  writeFiles(folder, {
    "site/files/payload.bin": payload,
    "site/all.yaml": documents(
      manifest("Namespace", "shop"),
      manifest("Secret", "db", { target, generate: { password: {} } }),
      manifest("Variable", "large", { values: { long: "x".repeat(100_000) } }),
      "{apiVersion: v1alpha, kind: Variable, metadata: {name: exact}, spec: {values: {version: 1.10}}}",
      book("kept", { target, mode: "manual", steps }),
      book("steady", { target, steps: [{ shell: note("converged") }] }),
      manifest("Trigger", "react", {
        event: "poke",
        target,
        steps: [{ shell: note("triggered") }],
      }),
    ),
  });
  await operator.json(["apply", "-f", join(folder, "site")]);
  await operator.client().tofuStates.push(TOFU_STATE);
  await operator.json(["secret", "rekey"]);
  const [{ name: run }] = (await operator.json(["run", "kept"])).runs;
  const written = readFileSync(join(folder, "all"), "utf8");
  expect(written).toMatch(/^\w{32} token-\d+ 100000 1\.10$/);
  await operator.json(["emit", "poke"]);
  await expect.poll(() => notes.who("triggered")).toEqual([node]);
  const phases = async () =>
    (await operator.json(["get", "runs"])).items.map(({ status }) => status?.phase);
  await expect.poll(phases).toEqual(["succeeded", "succeeded", "succeeded"]);

  return {
    ...notes,
    run,
    /** Has its files, secrets and shared result reach a node anew, and expects them to be the same. */
    async expectWhole(other: Operator) {
      writeFiles(folder, { all: "", payload: "" });
      await ok(other.tend(["run", "kept"]));
      expect(readFileSync(join(folder, "all"), "utf8")).toBe(written);
      expect(readFileSync(join(folder, "payload")).equals(payload)).toBe(true);
      expect(notes.who("made")).toEqual([node]);
      expect(await other.client().tofuStates.pull(TOFU_STATE)).toBe(TOFU_STATE.content);
    },
  };
}

/** What people and runs have stored, without the versions that a store gives it. */
export async function inventoryOf(operator: Operator, kinds = KINDS) {
  const client = operator.client();
  const lists = await Promise.all(kinds.map((kind) => client.list({ kind, allNamespaces: true })));
  return lists
    .flatMap(({ items }) => items)
    .map(({ kind, metadata, spec, files }) => ({
      kind,
      ...metadata,
      resourceVersion: "",
      spec: toPlain(spec),
      files,
    }));
}
