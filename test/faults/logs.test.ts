import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeConfig } from "../../client/config-writing.ts";
import { readConfig } from "../../client/config.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";

const cluster = useCluster();

test("logs -f outlives its peer with each line once, and says which node is away", async () => {
  const gate = (node: string) => join(cluster.folder, `gate-${node}`);
  const wait = `until [ -e ${gate("{{ node.name }}")} ]; do sleep 0.02; done`;
  const steps = [{ name: "count", shell: `seq 1 3; ${wait}; seq 4 6` }];
  const book = manifest("TaskBook", "count", { target: { all: true }, steps });
  const [{ name }] = (await cluster.apply(book, "--no-wait")).runs;
  const victimFirst = join(cluster.folder, "n1-first.yaml");
  const endpoints = ["n1", "n2", "n3"].map((node) => cluster.endpoint(node));
  writeConfig(victimFirst, endpoints, readConfig(cluster.config).credentials);

  writeFileSync(gate("n1"), "");
  const following = cluster.launch(["logs", name, "-f", "--nodes", "n2,n3"], {
    env: { TEND_CONFIG: victimFirst },
  });
  const numbersOf = (node: string, text = following.output.stdout) =>
    Array.from(text.matchAll(new RegExp(`^${node} \\| (.*)$`, "gm")), ([, it]) => it).join("");
  await expect.poll(() => numbersOf("n2") + numbersOf("n3")).toBe("123123");
  await cluster.dev("kill", "n1");
  for (const node of ["n2", "n3"]) writeFileSync(gate(node), "");

  expect((await following.ended).status).toBe(0);
  expect([numbersOf("n2"), numbersOf("n3")]).toEqual(["123456", "123456"]);

  const without = await cluster.tend(["logs", name]);
  expect(without.status).toBe(1);
  expect(without.stderr).toContain("n1 is not in touch with the cluster");
  expect(numbersOf("n3", without.stdout)).toBe("123456");
});
