import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { toPlain } from "../../apis/values/plain.ts";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { Origin } from "../support/git.ts";
import { documents, manifest } from "../support/manifests.ts";
import { ask, Load, Shop } from "../support/services.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded");
const shop = new Shop(cluster);
const doors = () => ["n1", "n3"].map((node) => shop.door(node));

beforeAll(() => shop.open());

async function start(name: string, versions: Record<string, object>, spec: object = {}) {
  await shop.versions(name, { 1: {}, ...versions });
  shop.removeLater(name);
  await ok(shop.serve(name, { traffic: { 1: 100 }, ...spec }));
}

async function split(path: string, requests: number) {
  const counts: Record<string, number> = {};
  for (let count = 0; count < requests; count++) {
    const { version } = await ask(shop.door("n2"), path);
    counts[version] = (counts[version] ?? 0) + 1;
  }
  return counts;
}

const trafficInSpec = async (name: string) =>
  toPlain((await cluster.api.get({ kind: "Service", name })).spec.get("traffic") ?? null);

test("a canary, a full deploy, a rollback and a drain fail no request", async () => {
  await start("web", { 2: {} }, { scale: { min: 2 } });
  const load = new Load(doors(), "/web");

  const canary = await cluster.json(["deploy", "web@2", "--percent", "10"]);
  expect(canary).toMatchObject({ phase: "succeeded", traffic: { 1: 90, 2: 10 } });
  expect(await split("/web", 100)).toEqual({ 1: 90, 2: 10 });
  expect(await shop.layout("web")).toMatch(/^1@n\d 1@n\d 2@n\d$/);
  expect(await trafficInSpec("web")).toEqual({ 1: 90, 2: 10 });

  await cluster.json(["deploy", "web@2"]);
  expect(await split("/web", 10)).toEqual({ 2: 10 });
  await expect.poll(() => shop.layout("web")).toMatch(/^2@n\d 2@n\d$/);
  expect(await cluster.json(["rollback", "web"])).toMatchObject({ traffic: { 1: 90, 2: 10 } });

  const [{ node }] = (await shop.status("web")).instances as [{ node: string }];
  await cluster.json(["drain", node]);
  expect(await shop.layout("web")).not.toContain(node);
  expect((await cluster.json(["get", "node", node])).status.drained).toBe(true);
  await cluster.json(["drain", node, "--undo"]);

  expect(await load.stop()).toMatchObject({ failures: [] });
  expect(load.count).toBeGreaterThan(100);
  expect((await shop.events("web")).filter((it) => it === "deploy/succeeded")).toHaveLength(4);
});

test("a second deploy is refused, naming the first, and a killed one frees the lock", async () => {
  const latch = join(temporaryFolder(), "go");
  await start("locked", { 2: { env: { LATCH: latch } }, 3: {} });
  const first = cluster.launch(["deploy", "locked@2"]);
  await expect.poll(() => shop.layout("locked")).toMatch(/2@n\d\?/);
  const [{ id }] = (await shop.status("locked")).deploys as [{ id: string }];

  const naming = expect.stringMatching(`the deploy ${id} of 2 is under way, started by admin`);
  expect(await cluster.tend(["deploy", "locked@3"])).toMatchObject({ status: 1, stderr: naming });
  expect(await shop.serve("locked", { traffic: { 3: 100 } })).toMatchObject({ stderr: naming });
  const deletion = await cluster.tend(["delete", "component", "locked-2"]);
  expect(deletion).toMatchObject({ status: 2, stderr: expect.stringContaining("has traffic") });

  first.child.kill("SIGKILL");
  await expect.poll(() => shop.layout("locked")).toMatch(/^1@n\d$/);
  expect(await shop.status("locked")).toMatchObject({
    traffic: { 1: 100 },
    deploys: [{ id, phase: "failed", message: "whoever had started it went away" }, {}],
  });

  const interrupted = cluster.launch(["deploy", "locked@2"]);
  await expect.poll(() => interrupted.output.stdout).toContain("0 of 1 instances of 2 are ready");
  interrupted.child.kill("SIGINT");
  expect(await interrupted.ended).toMatchObject({ stderr: expect.stringContaining("ended it") });

  await cluster.json(["deploy", "locked@2", "--no-wait"]);
  writeFileSync(latch, "");
  await expect.poll(() => split("/locked", 2)).toEqual({ 2: 2 });
});

test("a version that never becomes ready gets no traffic, and says why without its Secrets", async () => {
  const secret = { target: { all: true }, values: { password: "correct-horse-battery" } };
  await cluster.apply(manifest("Secret", "db", secret));
  const env = { MOOD: "crashing", PASSWORD: { secret: "db", key: "password" } };
  const mute = { command: ["sleep", "600"], startTimeout: "500ms" };
  await start("shaky", { 2: { env }, 3: mute, 4: { memory: "900Ti" } });
  const load = new Load(doors(), "/shaky");

  const crashed = await shop.serve("shaky", { traffic: { 2: 100 } });
  expect(crashed.status).toBe(1);
  expect(crashed.stderr).toContain(
    "it exited with status 3, after printing: no database at [secret]",
  );
  expect((await cluster.tend(["logs", "service/shaky"])).stdout).toMatch(
    /2#2 \| no database at \[secret]/,
  );
  await cluster.json(["rollback", "shaky"]);
  expect(await trafficInSpec("shaky")).toEqual({ 1: 100 });

  const silent = await cluster.tend(["deploy", "shaky@3"]);
  expect(silent.stderr).toContain("not ready within 500ms: nothing listens on its $PORT");
  const huge = await cluster.tend(["deploy", "shaky@4"]);
  expect(huge.status).toBe(1);
  expect(huge.stderr).toMatch(/no node has room .* each of n1, n2, n3 lacks 900Ti of free memory/);
  expect(await cluster.tend(["deploy", "shaky@5"])).toMatchObject({ status: 2 });

  await load.stop();
  expect(load).toMatchObject({ failures: [], versions: { 1: load.count } });
});

test("steps go on by themselves, and roll back when the error rate rises", async () => {
  await start("stepped", { 2: {}, 3: { env: { MOOD: "erring" } } });
  const load = new Load(doors(), "/stepped");
  const steps = ["--steps", "10,50,100", "--interval", "500ms"];

  const { stdout } = await ok(cluster.tend(["deploy", "stepped@2", ...steps]));
  expect(stdout).toMatch(/1 \(90%\), 2 \(10%\)[^]*1 \(50%\), 2 \(50%\)[^]*serving 2\n$/);
  expect(load.failures).toEqual([]);

  const bad = await cluster.tend(["deploy", "stepped@3", ...steps]);
  expect(bad).toMatchObject({ status: 1, stderr: expect.stringContaining("the error rate rose") });
  expect(await split("/stepped", 20)).toEqual({ 2: 20 });
  expect(await trafficInSpec("stepped")).toEqual({ 2: 100 });

  const needless = await ok(cluster.tend(["rollback", "stepped"]));
  expect(needless.stderr).toContain("no traffic moves. Roll back again to go to 1");
  expect(await split("/stepped", 2)).toEqual({ 2: 2 });
  expect(await cluster.json(["rollback", "stepped"])).toMatchObject({ traffic: { 1: 100 } });
});

test("a Service that had no room is deployed when its spec has been corrected", async () => {
  await cluster.apply(manifest("Zone", "empty", { target: { selector: "site=nowhere" } }));
  await shop.versions("lost", { 1: {} });
  shop.removeLater("lost");
  expect(await shop.serve("lost", { placement: { zone: "empty" } })).toMatchObject({ status: 1 });
  await ok(shop.serve("lost", {}));
});

test("one commit can add a version, move the traffic and drop the old version", async () => {
  const origin = new Origin(join(temporaryFolder(), "infra"));
  const serving = (version: string) => {
    const script = `require("http").createServer((_, r) => r.end('{"version":"${version}"}')).listen(process.env.PORT)`;
    const component = { service: "gitops", version, command: ["node", "-e", script] };
    return documents(
      manifest("Component", `gitops-${version}`, component),
      manifest("Service", "gitops", { domain: "shop", traffic: { [version]: 100 } }),
    );
  };
  origin.commit({ "site.yaml": serving("1") });
  await cluster.apply(
    manifest("Repository", "infra", { url: origin.folder, every: "1h", prune: true }),
  );
  await expect.poll(() => split("/gitops", 1)).toEqual({ 1: 1 });
  const load = new Load(doors(), "/gitops");

  origin.commit({ "site.yaml": serving("2") });
  await cluster.json(["sync", "infra"]);
  await expect.poll(() => shop.layout("gitops")).toMatch(/^2@n\d$/);
  expect((await load.stop()).failures).toEqual([]);
  await cluster.json(["sync", "infra"]);
  expect(await cluster.names("components")).not.toContain("gitops-1");
});
