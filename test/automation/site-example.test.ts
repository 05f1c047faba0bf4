import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok, ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "2");

test("examples/site is deployed by a push, healed, and backed up", async () => {
  const [origin, clone, root] = ["origin.git", "clone", "root"].map((it) =>
    join(cluster.folder, it),
  );
  const author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...words: string[]) =>
    execFileSync("git", ["-C", clone, ...author, ...words], { stdio: "pipe" });
  const push = (file: string, from: string, to: string) => {
    writeFileSync(join(clone, file), readFileSync(join(clone, file), "utf8").replace(from, to));
    git("add", ".");
    git("commit", "-m", `Change ${file}`);
    git("push", origin, "main");
  };
  const page = (port: number) =>
    fetch(`http://${cluster.address}:${port}/`, { headers: { connection: "close" } }).then(
      (it) => it.text(),
      String,
    );
  const pages = () => Promise.all([8801, 8802].map(page));
  const pid = (node: string) => Number(readFileSync(join(root, node, "server.pid"), "utf8"));
  const events = async () =>
    (await cluster.api.list({ kind: "Event" })).items.map(({ spec }) => toPlain(spec));
  const beacon = async () =>
    toPlain((await cluster.api.get({ kind: "Beacon", name: "site" })).status);

  cpSync(join(ROOT, "examples", "site"), clone, { recursive: true });
  git("init", "-b", "main");
  git("init", "--bare", origin);
  push("variables.yaml", "/tmp/tend-site", root);
  await cluster.apply(manifest("Repository", "site", { url: origin, every: "200ms", prune: true }));
  await expect.poll(pages).toEqual(Array(2).fill("<h1>The first page</h1>\n"));

  push("files/www/index.html", "first", "second");
  const second = "<h1>The second page</h1>\n";
  await expect.poll(pages).toEqual([second, second]);

  await expect.poll(beacon).toMatchObject({ nodes: { passing: 2 } });
  const [killed, killedAt] = [pid("n2"), new Date().toISOString()];
  process.kill(killed, "SIGKILL");
  const isHealed = ({ type, node, data }) =>
    type === "site/down/recovered" && node === "n2" && data.at > killedAt;
  await expect.poll(async () => (await events()).some(isHealed), { timeout: 40_000 }).toBe(true);
  expect([await page(8802), pid("n2") === killed]).toEqual([second, false]);

  await ok(cluster.tend(["run", "cronjob/backup"]));
  const backups = join(root, "n2", "backups");
  const [archive] = readdirSync(backups);
  expect(String(execFileSync("tar", ["xzOf", join(backups, archive), "./index.html"]))).toBe(
    second,
  );

  rmSync(backups, { recursive: true });
  push("backup.yaml", "30 2 * * *", "* * * * * *");
  await expect
    .poll(() => existsSync(backups) && readdirSync(backups).join())
    .toMatch(/day\.tar\.gz/);
});
